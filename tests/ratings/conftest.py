from contextlib import suppress

import pandas as pd
import pytest

from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity, Upload, read_ratings
from hrm_engine.settings import Settings


@pytest.fixture(scope="session")
def read():
    """read(text, bytes or DataFrame, **options) reads it as an uploaded CSV file. In text, " | " ends a line."""

    def run(content, name="ratings.csv", **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if isinstance(content, str):
            content = content.replace(" | ", "\n").encode()
        return read_ratings(Upload(name, content), **options)

    return run


@pytest.fixture(scope="session")
def rows():
    """rows(ratings, *columns) is the set of the ratings used; by default examinee, item, rater and score."""

    def run(ratings, *columns):
        table = ratings.table[list(columns or ("examinee", "item", "rater", "score"))]
        return set(table.astype(object).where(table.notna(), None).itertuples(index=False, name=None))

    return run


@pytest.fixture
def long():
    """200 examinees, each read by two of six raters on a 1-5 scale."""
    return pd.DataFrame(
        [
            (f"E{examinee}", f"R{(examinee + read) % 6}", str(min(5, 1 + examinee % 5 + (read and examinee % 3 == 0))))
            for examinee in range(200)
            for read in (0, 1)
        ],
        columns=["examinee", "rater", "score"],
    )


@pytest.fixture(scope="session")
def answers():
    """answers(source, most=2) yields each way to read it in at most so many answers, the likeliest first."""

    def run(source, most=2, settings=None):
        if isinstance(source, pd.DataFrame):
            source = Upload("ratings.csv", source.to_csv(index=False).encode())
        try:
            yield read_ratings(source, settings)
        except Ambiguity as question:
            for choice in question.choices if most else ():
                with suppress(InputError):
                    yield from run(source, most - 1, question.settle(settings or Settings(), choice))

    return run
