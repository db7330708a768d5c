"""The prediction as a Python file that imports only the standard library."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fitline.data.blocks import Kind
from fitline.export import runtime
from fitline.export.code import ATOM, PRODUCT, SUM, Coder, Names, Snippet, assignments
from fitline.export.graph import Cells, Operation, in_order
from fitline.text.wording import printable

if TYPE_CHECKING:
    from fitline.model.intake import Intake

_OPERATORS = {
    "add": ("{0} + {1:1}", SUM),
    "subtract": ("{0} - {1:1}", SUM),
    "multiply": ("{0:1} * {1:2}", PRODUCT),
    "negative": ("-{0:2}", PRODUCT),
}
_CALLS = {
    "divide": "divide({0}, {1})",
    "power": "power({0}, {1})",
    "absolute": "abs({0})",
    "sqrt": "sqrt({0})",
    "exp": "exp({0})",
    "expm1": "exp({0}, math.expm1)",
    "log": "log({0})",
    "log10": "log({0}, math.log10)",
    "log1p": "log({0}, math.log1p, pole=-1.0)",
    "log2": "log({0}, math.log2)",
    "sin": "math.sin(unless({0}))",
    "cos": "math.cos(unless({0}))",
    "floor": "floor({0})",
    "less": "float({0} < {1})",
    "less_equal": "float({0} <= {1})",
    "greater": "float({0} > {1})",
    "greater_equal": "float({0} >= {1})",
    "equal": "float({0} == {1})",
    "not_equal": "float({0} != {1})",
    "minimum": "minimum({0}, {1})",
    "maximum": "maximum({0}, {1})",
    "unless": "unless({0}, {1})",
}
_FUNCTION = '''\
def predict(row: dict) -> float | None:
    """None if the row lacks one of COLUMNS, or if the model has no prediction for its values."""
    if any(name not in row for name in COLUMNS):
        return None
{lines}
    return prediction if math.isfinite(prediction) else None
'''


def python_file(prediction: Operation, intakes: Sequence[Intake], about: Sequence[str]) -> str:
    printer = _Printer()
    steps = assignments(printer.code_of(prediction), Names(), columns=True)
    lines = "\n".join(f"    {name} = {text}" for name, text, _ in steps)
    columns = _collection("COLUMNS = [", (repr(intake.name) for intake in intakes), "]")
    body = "\n".join([columns, *printer.constants, "", "", _FUNCTION.format(lines=lines)])
    imports, helpers = _borrowed(body)
    # Python looks for an encoding in a comment on the first two lines, so users' text is below.
    head = ['"""Written by fitline. Call predict(row) with a dict of the model\'s columns."""', ""]
    head += [f"# {printable(line)}" for line in about]
    return "\n".join([*head, "", *imports, "", "\n\n".join([body, *helpers])])


class _Printer:
    """Collects the `constants` that stand above the function."""

    def __init__(self) -> None:
        self._names, self.constants = Names(), list[str]()
        self._code, self._gaps = Coder(), dict[frozenset[Any], str]()

    def code_of(self, prediction: Operation) -> Snippet:
        made: dict[Operation, Snippet | str] = {}
        for node in in_order(prediction, lambda node: node.operands):
            made[node] = self._printed(node, [made[own] for own in node.operands])
        # The function's last line does what an "unless" with no doubt does.
        if prediction.operation == "unless" and prediction.operands[1].constant == 0:
            prediction = prediction.operands[0]
        return self._code("{0}", made[prediction])

    def _printed(self, node: Operation, operands: list[Snippet | str]) -> Snippet | str:
        operation, code = node.operation, self._code
        last = node.operands[-1].constant if operands else None
        if operation == "number":
            return _literal(node.detail)
        if operation == "input":
            return self._reading(node.detail)
        if operation == "lookup":
            return self._lookup(node.detail, operands)
        if operation == "sum":
            return code.sum(operands, " " * 8, enclosed=True)
        if operation == "divide" and last:
            return code("{0:1} / {1}", *operands, binding=PRODUCT)
        if operation == "unless" and last == 0:
            return code("unless({0})", operands[0], hint="fitted")
        if operation == "subtract" and last is not None and last < 0:
            return code("{0} + {1}", operands[0], _literal(-last), binding=SUM)
        form, binding = _OPERATORS.get(operation) or (_CALLS[operation], ATOM)
        return code(form, *operands, binding=binding)

    def _reading(self, intake: Intake) -> Snippet:
        arguments = [f"row[{intake.name!r}]"]
        if intake.is_text or intake.fill is not None or intake.gap_numbers:
            arguments.append(self._gaps_name(intake))
        if intake.fill is not None:
            arguments.append(f"fill={intake.fill!r}")
        if intake.is_held and intake.kind == Kind.NUMBER:
            arguments.append("held=True")
        if intake.keeps_zeros:
            arguments.append("keeps_zeros=True")
        call = f"{'days' if intake.kind == Kind.DATE else intake.kind}({', '.join(arguments)})"
        read = self._code("fold({0})" if intake.ignores_case else "{0}", call)
        return self._code.reading(read, intake.name)

    def _gaps_name(self, intake: Intake) -> str:
        gaps = intake.gaps | intake.gap_numbers
        if gaps not in self._gaps:
            name = self._gaps[gaps] = self._names.like("gaps").upper()
            items = [*map(repr, sorted(intake.gaps)), *map(_literal, sorted(intake.gap_numbers))]
            self.constants.append(_collection(f"{name} = [", items, "]"))
        return self._gaps[gaps]

    def _lookup(self, cells: Cells, keys: list[Snippet | str]) -> Snippet:
        name = self._names.like(cells.label).upper()
        entries = (
            f"    {cell if cell[1:] else cell[0]!r}: {_literal(number)},"
            for cell, number in cells.numbers.items()
        )
        self.constants += [f"{name} = {{", *entries, "}"]
        key = ", ".join(f"{{{place}}}" for place in range(len(keys)))
        key = f"({key})" if keys[1:] else key
        return self._code(f"{name}.get({key}, {_literal(cells.otherwise)})", *keys)


def _literal(value: float) -> str:
    return repr(value).replace("inf", "math.inf").replace("nan", "math.nan")


def _collection(opening: str, items: Iterable[str], closing: str) -> str:
    """Lines break only between items."""
    lines = [opening]
    for item in items:
        if len(lines[-1] + item) > 96:
            lines[-1] = lines[-1].rstrip()
            lines.append("    ")
        lines[-1] += f"{item}, "
    return "\n".join(lines).removesuffix(", ") + closing


def _borrowed(body: str) -> tuple[list[str], list[str]]:
    """The imports and the definitions of `runtime` that the body needs."""
    source = inspect.getsource(runtime)
    statements = ast.parse(source).body
    defining = {name: own for own in statements for name in _defined(own)}

    def needed_by(node: ast.AST) -> Iterator[ast.AST]:
        names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        return (defining[name] for name in names if name in defining)

    needed: list[ast.AST] = in_order(ast.parse(body), needed_by)
    texts = [f"{ast.get_source_segment(source, own)}\n" for own in statements if own in needed]
    imports = [text for text in texts if text.startswith(("import ", "from "))]
    return [text.strip() for text in imports], texts[len(imports) :]


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import(names) | ast.ImportFrom(_, names):
            return [alias.name for alias in names]
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
            return [name]
    return []
