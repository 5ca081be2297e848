import numpy as np
import pandas as pd
import pytest

from hrm_engine.classical.engines import engine_differences, engine_subgroups, engine_table, prmse
from hrm_engine.classical.statistics import agreement
from hrm_engine.classical.tables import item_agreement, rater_agreement
from hrm_engine.ratings import read_ratings

approx = pytest.approx


def scored(engines, size=600, seed=0, twice=0.5, items=1):
    """Two people, and engines that are functions of the true score, noise and the subgroup."""
    rng, tables = np.random.default_rng(seed), []
    for item in range(items):
        true, small = rng.normal(3, 0.8, size), np.arange(size) % 4 == 0
        scores = {name: np.floor(true + rng.normal(0, 0.4, size) + 0.5) for name in ("H1", "H2")}
        scores["H2"][int(twice * size) :] = np.nan
        scores |= {name: engine(true, rng.normal(size=size), small).round(2) for name, engine in engines.items()}
        table = pd.DataFrame(scores).clip(1, 5).assign(item=f"i{item}", group=np.where(small, "small", "large"))
        tables.append(table.reset_index(names="examinee"))
    return pd.concat(tables).melt(["examinee", "item", "group"], var_name="rater", value_name="score").dropna()


def read(table):
    return read_ratings(table, scale=(1, 5), engines=tuple(set(table["rater"]) - {"H1", "H2"}))


def sound(true, noise, small):
    return true + 0.3 * noise


def test_each_threshold_is_missed_by_the_engine_that_should_miss_it():
    engines = {
        "sound": sound,
        "noisy": lambda true, noise, small: true + 0.9 * noise,
        "high": lambda true, noise, small: true + 0.25,
        "biased": lambda true, noise, small: true - 0.25 * small + 0.05,
    }
    missed = engine_table(read(scored(engines, 4000))).set_index("rater")["missed"]
    assert missed["sound"] == ""
    assert missed["biased"] == "SMD past 0.10 in subgroup small"
    assert missed["high"].startswith("SMD past 0.15")
    assert missed["noisy"].startswith("QWK under 0.70; r under 0.70; QWK 0.10 or more under")


def test_with_single_reads_it_is_the_plain_agreement_and_says_what_is_unchecked():
    table = scored({"E": sound}, 60, twice=0)
    row = engine_table(read(table)).iloc[0]
    assert row["qwk"] == approx(agreement(*(table.query("rater == @name")["score"] for name in ("H1", "E"))).qwk)
    assert np.isnan(row["prmse"])
    assert row["verdict"] == "cannot be judged"
    assert set(engine_subgroups(read(table))["status"]) == {"too_few"}


def test_engines_move_no_humans_agreement():
    table = scored({"E": sound, "F": sound})
    people = table[table["rater"].str.startswith("H")]
    with_engines = rater_agreement(read(table)).query("not engine").reset_index(drop=True)
    pd.testing.assert_frame_equal(with_engines, rater_agreement(read(people)))
    pd.testing.assert_frame_equal(item_agreement(read(table)), item_agreement(read(people)))
    assert engine_table(read(people)).empty


def test_subgroups_come_from_any_rating_of_the_response():
    table = scored({"E": sound})
    table.loc[table["rater"] == "E", "group"] = None
    assert engine_subgroups(read(table)).set_index("subgroup")["n"].to_dict() == {"large": 450, "small": 150}


@pytest.mark.parametrize("human_error", [0.3, 1.0])
def test_prmse_recovers_the_explained_share_however_noisy_the_humans(human_error):
    rng = np.random.default_rng(0)
    true, readers = rng.normal(size=100_000), rng.integers(1, 4, 100_000)
    humans = (true[:, None] + rng.normal(0, human_error, (100_000, 3))) * (np.arange(3) < readers[:, None])
    value, _ = prmse(readers, humans.sum(axis=1), (humans**2).sum(axis=1), true + rng.normal(0, 0.5, 100_000))
    assert value == approx(0.75, abs=0.015)


@pytest.mark.slow
def test_paired_intervals_are_as_wide_as_the_spread_over_samples():
    ratings = read(scored({"E": sound, "F": sound}, 300, items=60))
    spread = engine_differences(ratings).assign(width=lambda rows: rows["difference_high"] - rows["difference_low"])
    for name, rows in spread.groupby("statistic"):
        assert rows["width"].mean() / 3.92 == approx(rows["difference"].std(), rel=0.25), name
    table = engine_table(ratings)
    assert (table["qwk_drop_high"] - table["qwk_drop_low"]).mean() / 3.92 == approx(table["qwk_drop"].std(), rel=0.25)


def test_engines_are_compared_on_the_responses_that_both_scored():
    table = scored({"E": sound, "G": sound})
    copy = table.query("rater == 'E' and examinee < 100").assign(rater="F")
    table = table.query("rater != 'G' or examinee >= 100")
    found = engine_differences(read(pd.concat([table, copy]))).set_index(["rater", "other"]).sort_index()
    assert set(found.loc["E", "F"]["n"]) == {100}
    assert set(found.loc["E", "F"]["difference"]) == {0}
    assert found.loc["F", "G"]["difference"].isna().all()


def verdict(table, **options):
    return engine_table(read_ratings(table, scale=(1, 5), engines=("E",), **options)).iloc[0]


def answering(table, value, examinees=60):
    """The engine gives this in place of its score to the first examinees."""
    table = table.astype({"score": object})
    table.loc[(table["rater"] == "E") & (table["examinee"] < examinees), "score"] = value
    return table


@pytest.mark.parametrize("value", [0, 7, 47])
def test_scores_off_the_scale_count_as_given(value):
    table = answering(scored({"E": sound}, twice=0), value)
    row, (humans, engine) = verdict(table), (table.query("rater == @name")["score"] for name in ("H1", "E"))
    plain = agreement(humans, engine.astype(float), scale=(0, 50))
    assert (row["verdict"], row["n"], row["off_scale"]) == ("fails", 600, 60)
    assert list(row[["qwk", "smd", "adjacent"]]) == approx([plain.qwk, plain.smd, plain.adjacent])
    assert engine_subgroups(read(table))["n"].sum() == 600


def test_an_engine_on_another_scale_altogether_fails():
    table = scored({"E": sound})
    table.loc[table["rater"] == "E", "score"] *= 20
    assert list(verdict(table)[["verdict", "n"]]) == ["fails", 600]


@pytest.mark.slow
def test_a_pass_needs_evidence_on_everything():
    table = scored({"E": sound}, 2000)
    assert verdict(table)["verdict"] == verdict(table.drop(columns="group"))["verdict"] == "passes"
    assert verdict(answering(table, 99), missing=("99",))["verdict"] == "passes"
    assert list(verdict(answering(table, "T"))[["verdict", "coded"]]) == ["passes", 60]
    lacking = {
        "only 1 of its responses": table.query("rater != 'E' or examinee == 0"),
        "two people read only 40": table.query("rater != 'H2' or examinee < 40"),
        "subgroup 'rare' has fewer": table.assign(group=table["group"].where(table["examinee"] >= 30, "rare")),
        "no usable score to 60": answering(table, "I cannot grade this"),
        "no usable score to 5": answering(table, 99, 5),
        "no usable score to 2,000": answering(table, "I cannot grade this", 2000),
    }
    for reason, rows in lacking.items():
        row = verdict(rows)
        assert row["verdict"] == "cannot be judged", reason
        assert reason in row["unchecked"]


def test_on_few_responses_only_a_clear_miss_fails():
    engines = {"near": lambda true, noise, small: true + 0.3, "random": lambda true, noise, small: 3 + noise}
    table = engine_table(read(scored(engines, 40))).set_index("rater")
    assert table.at["near", "smd"] > 0.15
    assert table["verdict"].to_dict() == {"near": "cannot be judged", "random": "fails"}


def test_the_engine_with_zeros_off_the_scale_fails(shared):
    row = engine_table(read_ratings(shared / "cases/28_engine_off_the_scale.csv")).iloc[0]
    assert (row["verdict"], row["qwk"]) == ("fails", approx(0.46, abs=0.005))
