import csv
import io

import numpy as np
import pandas as pd
import pytest

from dashboard.reports.spreadsheet import csv_bytes
from dashboard.text import natural_order


def cells(table):
    return list(csv.reader(io.StringIO(csv_bytes(table).decode(), newline="")))


@pytest.mark.parametrize("kind", ["str", "category", "object"])
def test_no_cell_or_header_starts_a_formula(kind):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "-1+1"]
    written = cells(pd.DataFrame({"=name": pd.Series(formulas, dtype=kind)}))
    assert [row[0] for row in written] == ["'" + text for text in ["=name", *formulas]]


def test_numbers_and_ordinary_text_are_left_alone():
    table = pd.DataFrame({"id": ["007", "-1", "a\r=1", None], "x": [-0.25, -1e-9, 0.1, None], "n": [-1, 2.5, 3, 4]})
    assert cells(table)[1:] == [["007", "-0.25", "-1"], ["-1", "-1e-9", "2.5"], ["a\r=1", "0.1", "3"], ["", "", "4"]]


@pytest.mark.parametrize("kind", [float, "Float64"])
@pytest.mark.parametrize("odd", [3, np.nan, np.inf, -np.inf, 5e-324, 1e300])
def test_a_number_keeps_every_digit_whatever_is_beside_it(odd, kind):
    rng = np.random.default_rng(0)
    numbers = np.r_[odd, rng.normal(size=200) * 10.0 ** rng.integers(-20, 20, 200)]
    written = [row[0] for row in cells(pd.DataFrame({"x": pd.array(numbers, kind), "n": 1}))[1:]]
    np.testing.assert_array_equal([float(text or "nan") for text in written], numbers)


def test_an_empty_table_keeps_its_header():
    assert cells(pd.DataFrame({"row": [], "reason": pd.Series(dtype=str)})) == [["row", "reason"]]


def test_natural_order_reads_numbers_and_merges_no_ids():
    assert natural_order(["R10", "7", "R2", "007", "R2"]) == ["7", "007", "R2", "R10"]
    assert natural_order([]) == []
