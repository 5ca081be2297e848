import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from hrm_engine.classical.daily import daily_table
from hrm_engine.classical.statistics import agreement
from hrm_engine.classical.tables import (
    confusion,
    cutoff_verdicts,
    item_agreement,
    rater_agreement,
    references,
    score_distribution,
)
from hrm_engine.ratings import read_ratings
from hrm_engine.simulate import Design, Effect, even_item, simulate, standard_effect

approx = pytest.approx
STATISTICS = ["smd", "kappa", "qwk", "r", "exact", "adjacent"]


def ratings_of(rows, columns="examinee rater score read", **options):
    return read_ratings(pd.DataFrame(rows, columns=columns.split()[: len(rows[0])]), scale=(1, 5), **options)


def by_rater(ratings, against="second"):
    return rater_agreement(ratings, against).set_index("rater")


@pytest.mark.slow
@given(st.dictionaries(st.tuples(st.integers(0, 9), st.sampled_from("ABCD")), st.integers(1, 5), min_size=2))
def test_each_response_weighs_once_however_many_read_it(scores):
    table = by_rater(ratings_of([(*key, score) for key, score in scores.items()]))
    for rater, row in table.iterrows():
        pairs = []
        for essay in [essay for essay, reader in scores if reader == rater]:
            others = [score for (paper, reader), score in scores.items() if paper == essay and reader != rater]
            pairs += [(other, scores[essay, rater], 1 / len(others)) for other in others]
        assert row["n"] == round(sum(weight for *_, weight in pairs))
        if pairs:
            x, y, weight = np.array(pairs).T
            assert row["exact"] == approx(np.average(x == y, weights=weight))
            assert row["gap"] == approx(np.average(y - x, weights=weight))
        if pairs and np.ptp([x, y]):
            for name, weights in {"kappa": None, "qwk": "quadratic"}.items():
                expected = cohen_kappa_score(x, y, labels=range(1, 6), weights=weights, sample_weight=weight)
                assert row[name] == approx(expected, abs=1e-9)


def test_two_raters_give_the_plain_statistics_per_rater_and_per_item():
    x, y = [1, 2, 3, 4, 5], [3, 3, 3, 4, 4]
    ratings = ratings_of([(n, rater, s) for rater, scores in {"A": x, "B": y}.items() for n, s in enumerate(scores)])
    expected = [getattr(agreement(x, y), name) for name in STATISTICS]
    assert list(by_rater(ratings).loc["B", STATISTICS]) == approx(expected)
    assert list(item_agreement(ratings).loc[0, STATISTICS]) == approx(expected)
    assert by_rater(ratings).at["A", "smd"] == approx(-0.33806, abs=1e-5)
    assert confusion(ratings, next(iter(ratings.scales)), "B").loc["1", "3"] == 1


def test_an_item_has_an_smd_only_where_reads_have_an_order():
    rows = [(1, "A", 2, "first"), (1, "B", 3, "second"), (2, "C", 3, "first"), (2, "A", 4, "second")]
    assert item_agreement(ratings_of(rows)).at[0, "high"] == 1
    unordered = item_agreement(ratings_of([row[:3] for row in rows])).iloc[0]
    assert (unordered["n"], unordered["adjacent"]) == (2, 1)
    assert np.isnan(unordered["smd"])
    assert "which read came first" in unordered["note"]


def test_only_independent_human_reads_are_second_reads():
    rows = [(1, "A", 1, "first"), (1, "B", 3, "second"), (1, "C", 1, "third"), (1, "L", 1, "backread")]
    rows += [(1, "F", 2, "final"), (1, "E", 1, "first"), (2, "A", 2, "first"), (2, "A", 2, "second")]
    ratings = ratings_of(rows, engines=("E",))
    table = by_rater(ratings)
    assert table["n"].to_dict() == {"A": 1, "B": 1, "C": 0, "E": 1}
    assert list(table.loc[["A", "E"], "exact"]) == [0, 0.5]
    assert list(by_rater(ratings, "backread").loc[["A", "B"], "gap"]) == [0, 2]
    assert references(ratings) == ["second", "backread", "final"]


def test_routine_third_reads_count():
    reads = {"A": "first", "B": "second", "C": "third"}
    ratings = ratings_of([(essay, rater, essay, read) for essay in (1, 2, 3) for rater, read in reads.items()])
    assert by_rater(ratings).at["C", "n"] == 3


def test_a_final_score_between_points_biases_nobody():
    rows = [(1, "A", 2, "first"), (1, "B", 3, "second"), (1, "F", 2.5, "final"), (2, "A", 4, "first")]
    assert list(by_rater(ratings_of([*rows, (2, "F", 4, "final")]), "final")["gap"]) == approx([-0.25, 0.5])


def test_validity_papers_are_set_against_the_true_score_and_are_no_second_reads():
    rows = [("V1", "A", 3, "validity", 2), ("V1", "B", 3, "validity", 2), ("V2", "A", 4, "validity", 4)]
    ratings = ratings_of([*rows, (1, "A", 1, "first", None)], "examinee rater score read true_score")
    assert list(by_rater(ratings, "validity").loc["A", ["n", "exact", "high"]]) == [2, 0.5, 0.5]
    assert item_agreement(ratings, "validity").at[0, "exact"] == approx(1 / 3)
    assert by_rater(ratings)["n"].sum() == 0


def test_with_no_second_read_there_is_a_reason_and_a_distribution():
    ratings = ratings_of([(1, "A", 1), (2, "B", 2), (3, "B", 2), (4, "C", 5)])
    assert references(ratings) == []
    assert set(by_rater(ratings)["note"]) == {"No response was also read by another person."}
    assert np.isnan(item_agreement(ratings).loc[0, [*STATISTICS, "alpha"]].astype(float)).all()
    assert list(score_distribution(ratings, next(iter(ratings.scales)))["n"]) == [1, 2, 0, 0, 1]


def test_ordinal_alpha_matches_its_definition():
    table = simulate(Design(40, (even_item("a", 5),), raters=6, reads=4, second_reads=0.7)).ratings.iloc[2:]
    coincidences = np.zeros((5, 5))
    for _, scores in table.groupby("examinee")["score"]:
        counts = np.bincount(scores - 1, minlength=5)
        coincidences += (np.outer(counts, counts) - np.diag(counts)) / max(len(scores) - 1, 1)
    totals = coincidences.sum(axis=0)
    between = [[totals[min(c, k) : max(c, k) + 1].sum() for k in range(5)] for c in range(5)]
    distance = (between - np.add.outer(totals, totals) / 2) ** 2
    expected = 1 - (totals.sum() - 1) * (coincidences * distance).sum() / (totals @ distance @ totals)
    assert item_agreement(read_ratings(table)).at[0, "alpha"] == approx(expected)


@pytest.mark.slow
def test_papers_read_by_thousands_need_no_table_of_pairs():
    table = simulate(Design(12, (even_item("a", 5),), raters=11000, reads=11000)).ratings
    assert (rater_agreement(read_ratings(table))["n"] == 12).all()


@pytest.mark.parametrize("reads", [2, 5])
def test_intervals_cover_the_true_value(reads):
    design = Design(20000 // reads * 2, (even_item("a", 5),), raters=400, workload_spread=0, reads=reads, variation=0)
    ratings = read_ratings(simulate(design).ratings)
    table, whole = rater_agreement(ratings), item_agreement(ratings).iloc[0]
    truth = {"smd": 0, "gap": 0, "sd_ratio": 1} | dict(whole[["kappa", "qwk", "r", "exact"]])
    for name, value in truth.items():
        assert 0.91 <= ((table[f"{name}_low"] <= value) & (value <= table[f"{name}_high"])).mean() <= 0.98, name


def test_cutoffs_name_large_effects_and_the_test_spares_sound_raters():
    planted = {"R1": "lenient", "R2": "severe", "R3": "central_tendency", "R4": "range_restriction", "R5": "random"}
    effects = {("a", rater): standard_effect(name, 5) for rater, name in planted.items()}
    effects["a", "R4"] = Effect("range_restriction", shift=(-3, -1, 0, 0))
    workloads = {"a": dict.fromkeys(planted, 3000) | {f"S{n}": 30 for n in range(100)} | {"T": 30000, "U": 30000}}
    design = Design(39000, (even_item("a", 5),), workloads=workloads, effects=effects, variation=0)
    verdicts = cutoff_verdicts(rater_agreement(read_ratings(simulate(design).ratings))).set_index("rater")
    assert verdicts.loc[list(planted), "effect_tested"].to_dict() == planted | {"R5": "low_precision"}
    raised = (verdicts.loc[verdicts["n"] == 30, ["effect", "effect_tested"]] != "").mean()
    assert raised["effect"] > 0.25 > 0.15 > raised["effect_tested"]


def test_marks_out_of_100_are_compared_as_given():
    rng = np.random.default_rng(0)
    first = rng.integers(5, 96, 200)
    second = first + rng.integers(-5, 6, 200)
    table = pd.DataFrame({"examinee": np.tile(np.arange(200), 2), "rater": np.repeat(["A", "B"], 200)})
    ratings = read_ratings(table.assign(score=np.r_[first, second]), scale=(0, 100))
    assert len(ratings.scales["overall"]) == 10
    plain = agreement(first, second, scale=(0, 100))
    assert plain.exact == pytest.approx(np.mean(first == second))
    for found in (item_agreement(ratings).iloc[0], rater_agreement(ratings).iloc[1]):
        assert list(found[["exact", "qwk", "gap"]]) == pytest.approx([plain.exact, plain.qwk, np.mean(second - first)])
    day = daily_table(ratings, "item")
    assert day.at[0, "exact"] == pytest.approx(plain.exact)
    assert day.filter(like="score ").shape[1] == 10
