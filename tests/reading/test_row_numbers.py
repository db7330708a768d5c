"""The dot goes by a column's name and its values together."""

import pytest

import fitline

TABLE = {"x": [3, 1, 4, 1, 5, 9, 2, 6], "y": [2, 7, 1, 8, 2, 8, 1, 9]}


@pytest.mark.parametrize("name", ["patient_id", "Sample ID", "PassengerId"])
def test_an_id_of_anything_that_counts_the_rows(name):
    assert list(fitline.fit("y ~ .", {name: range(1, 9), **TABLE}).coef) == ["Intercept", "x"]


@pytest.mark.parametrize("name", ["acid", "LIPID", "atomic number"])
def test_a_measure_that_happens_to_count_them(name):
    assert len(fitline.fit("y ~ .", {name: range(1, 9), **TABLE}).coef) == 3
