"""Named values as a chain of one-row SELECTs, since none may use a name that it gives itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fitline.export.code import Assignment

# A SELECT in PostgreSQL has at most 1,664 columns, and here it also carries earlier names on.
_MOST_AT_ONCE = 800


def staged(steps: Sequence[Assignment]) -> str:
    """One expression for the last of the steps.

    It is a subquery for each row of the table, and so leaves no column behind. MATERIALIZED keeps
    a planner from putting each name's text in its place, which can grow exponentially.
    """
    *named, last = steps
    if not named:
        return last.text
    stages, needed, selects = list(_stages(named)), set(last.needs), list[str]()
    for number, stage in reversed(list(enumerate(stages, start=1))):
        carried = sorted(needed.difference(step.name for step in stage))
        needed = set(carried).union(*(step.needs for step in stage))
        columns = [", ".join(carried), *(f"{step.text} AS {step.name}" for step in stage)]
        source = f"\n    FROM step_{number - 1}" if number > 1 else ""
        listed = ",\n    ".join(filter(None, columns))
        selects.append(f"step_{number} AS MATERIALIZED (SELECT\n    {listed}{source}\n  )")
    chain = ", ".join(reversed(selects))
    return f"(\n  WITH {chain}\n  SELECT {last.text}\n  FROM step_{len(stages)}\n)"


def _stages(steps: Sequence[Assignment]) -> Iterator[list[Assignment]]:
    """Each step comes as early as it can, within its batch."""
    for start in range(0, len(steps), _MOST_AT_ONCE):
        depths, stages = dict[str, int](), defaultdict[int, list[Assignment]](list)
        for step in steps[start : start + _MOST_AT_ONCE]:
            depths[step.name] = 1 + max((depths.get(name, 0) for name in step.needs), default=0)
            stages[depths[step.name]].append(step)
        yield from stages.values()
