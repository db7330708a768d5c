"""Terms that the others determine, exactly or nearly."""

from __future__ import annotations

from fitline.checks.findings import NOT_LEAST_SQUARES, Check
from fitline.model.state import State
from fitline.problem.term_space import TermSpace
from fitline.text.display import plain_number
from fitline.text.shortening import brief_listing
from fitline.text.wording import listing

_INFLATION = 10
_SEPARATE = "Leave out one of the terms involved, or gather rows that tell them apart."


def why_no_inflation(state: State, space: TermSpace | None) -> str | None:
    if space is None:
        return NOT_LEAST_SQUARES
    if len(state.estimate.aliased):
        return "some coefficients are not estimable, so their variance is infinite"
    return None if state.goodness.is_centred else "variance inflation needs an intercept"


def collinearity(state: State, space: TermSpace | None) -> Check:
    if len(aliased := state.estimate.aliased):
        names = [state.design.names[index] for index in sorted(aliased)]
        check = Check("passed", "an exact dependency", {"aliased": names})
        if state.absorbed is not None and not state.estimate.mix.any():
            seen = f"The absorbed effects determine {listing(names)}."
            matters = "Such a term gets no coefficient, and takes nothing from the others."
            advice = "To estimate it, absorb only factors within whose levels it varies."
            groups = listing(list(state.absorbed.sizes))
            plain = f"Some columns are fixed by {groups}, so their own effect cannot be seen."
            return check.found("collinearity", seen, matters, advice, plain=plain, serious=False)
        return check.found(
            "collinearity",
            f"The data cannot separate {brief_listing(names)} from the other terms.",
            "Their effect is credited to the terms they depend on, which the notes name.",
            _SEPARATE,
            plain="Some columns repeat what others say, so their effects cannot be told apart.",
        )
    if reason := why_no_inflation(state, space):
        return Check.not_run(reason)
    assert space is not None
    inflation = space.inflation_by_column()
    if len(inflation) < 2:
        return Check("not run", "it needs at least two predictors", size=1.0)
    ranked = sorted(inflation, key=lambda name: -inflation[name])
    worst, high = ranked[0], [name for name in ranked if inflation[name] > _INFLATION]
    summary = f"largest VIF {plain_number(inflation[worst])} ({worst})"
    check = Check("passed", summary, inflation, size=inflation[worst])
    if not high:
        return check
    named = brief_listing([f"{name} (VIF {plain_number(inflation[name])})" for name in high])
    return check.found(
        "collinearity",
        f"The other predictors nearly determine {named}.",
        "Their separate effects are uncertain, though predictions do not suffer.",
        _SEPARATE,
        plain="Some columns move together so closely that it is unclear which has the effect.",
    )
