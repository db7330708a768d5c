"""The rules of docs/architecture.md that import-linter cannot see."""

import ast
from collections import defaultdict
from pathlib import Path

import fitline
from fitline.methods import all_methods

PACKAGE = Path(fitline.__file__).parent
TREES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
}


def nodes_outside(*folders):
    for path, tree in TREES.items():
        if not path.startswith(folders):
            yield from ((path, node) for node in ast.walk(tree))


def test_shifts_scales_and_layouts_stay_in_the_problem():
    hidden = {"encoder", "in_layout", "layout", "response_scale", "response_shift", "scales"}
    # In data/ and plots/, a layout and scales are other things.
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes_outside("problem/", "design/", "numerics/", "data/", "plots/")
        if isinstance(node, ast.Attribute) and node.attr in hidden
    ]
    assert found == []


def test_only_methods_compare_the_names_of_methods():
    names = {text for method in all_methods() for text in (method.name, method.title)}
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes_outside("methods/")
        if isinstance(node, ast.Compare)
        and "degree" not in ast.unparse(node)  # A degree can be "auto" too.
        and any(isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node))
    ]
    assert found == []


def test_no_class_name_is_defined_twice():
    homes = defaultdict(list)
    # The estimators must have scikit-learn's names, which are also those of the methods.
    for path, node in nodes_outside("estimators/"):
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
