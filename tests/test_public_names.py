"""What a script or a notebook meets first: each public function's example, and each result's summary."""

import doctest
import inspect
from pathlib import Path

import pytest

import hrm_engine

FUNCTIONS = [name for name in hrm_engine.__all__ if inspect.isfunction(getattr(hrm_engine, name))]


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_public_function_has_an_example_that_runs(name, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])
    function = getattr(hrm_engine, name)
    (example,) = doctest.DocTestFinder().find(function, name, globs={"hrm_engine": hrm_engine, name: function})
    results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example)
    assert results.attempted and not results.failed


def test_results_print_a_short_summary_that_names_their_tables(room):
    for result, table in ((room, ".people"), (room.fit, ".examinees"), (room.fit.ratings, ".excluded")):
        assert len(repr(result)) < 600 and table in repr(result) and table in result._repr_html_()
    assert "720 ratings" in repr(room.fit.ratings)
