import numpy as np
import pandas as pd
import pytest


def _marked(
    seed=0, examinees=400, raters=10, items=1, second=1.0, leans=0.3, halo=0.3, caseload=0.0, bias=0.0, slope=1.0
):
    """Continuous quality, rounded onto 1-9. `truth` is a large panel's mean, and `lean` the reader's own.

    Group B is 0.6 points weaker. The last three options concern rater 0: how much better their first reads' work is,
    what they add for group B, and how much of the differences in quality they see.
    """
    rng = np.random.default_rng(seed)
    first, weaker = rng.integers(raters, size=examinees), rng.random(examinees) < 0.5
    again = np.flatnonzero(rng.random(examinees) < second)
    who = np.r_[np.arange(examinees), again]
    rater = np.r_[first, (first[again] + rng.integers(1, raters, size=len(again))) % raters]
    lean = rng.normal(0, leans, raters)
    lean = (lean - lean[rater].mean())[rater]
    ability = rng.normal(0.3, 0.8, examinees) - 0.6 * weaker + caseload * (first == 0)
    sitting = lean + rng.normal(0, halo, len(who)) + bias * (weaker[who] & (rater == 0))
    tables = []
    for item in range(items):
        truth = (ability + rng.normal(0, 0.3, examinees))[who]
        score = 5 + truth * np.where(rater == 0, slope, 1) + sitting + rng.normal(0, 0.3, len(who))
        columns = {"examinee": who.astype(str), "item": f"t{item}", "rater": rater.astype(str)}
        columns |= {"score": score.round().clip(1, 9), "group": np.where(weaker[who], "B", "A")}
        tables.append(pd.DataFrame(columns | {"truth": 5 + truth, "lean": lean}))
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="session")
def marked():
    return _marked


@pytest.fixture(scope="session")
def read():
    from hrm_engine import read_ratings

    return lambda table, **settings: read_ratings(table.drop(columns=["truth", "lean"], errors="ignore"), **settings)


@pytest.fixture(scope="session")
def real(shared):
    def load(name):
        return pd.read_csv(shared / "data" / "long" / f"{name}.csv", dtype=dict.fromkeys(["examinee", "rater"], str))

    return load
