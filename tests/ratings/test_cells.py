"""Columns of text as categories."""

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells


def test_the_quick_constructor_gives_what_the_checked_one_does():
    codes, labels = np.array([1, 0, 1]), cells.index(["b", "a"])
    quick, checked = cells.from_codes(codes, labels), pd.Categorical.from_codes(codes, labels)
    pd.testing.assert_extension_array_equal(quick, checked)
    assert hash(quick.dtype) == hash(checked.dtype)


def test_a_number_with_its_words_is_a_number_and_a_date_is_not():
    texts = ["3 - Fair (70-79)", "3: level 3", "3 très bien", "Fair (3)", "3,0", "3o", "3-Mar-26", "3 March 2026"]
    np.testing.assert_array_equal(cells.numbers(cells.index(texts)), [3, 3, 3, 3, 3, np.nan, np.nan, np.nan])
