import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.reports.privacy import hide_names
from hrm_engine import InputError, reliability
from hrm_engine.quality.fairness import subgroup_gaps
from hrm_engine.quality.rereads import Rereads
from hrm_engine.quality.responses import Responses
from hrm_engine.quality.totals import Totals

KEYS = ["examinee", "item"]


def totals_of(ratings, **settings):
    return Totals(Responses(ratings), ratings.settings.replace(**settings))


def test_adjusted_scores_take_out_the_leans_and_shrink_nothing(marked, read):
    table = marked(examinees=2000)
    rows = Responses(read(table)).table().set_index(KEYS).join(table.groupby(KEYS)[["score", "lean"]].mean())
    np.testing.assert_allclose(rows["reported"], rows["score"])
    np.testing.assert_allclose(rows["adjusted_score"], rows["score"] - rows["lean"], atol=0.1)


def test_a_final_score_is_reported_before_a_backread_and_an_engines_score_last(marked, read):
    table = marked()
    extra = [("0", "lead", 9, "backread"), ("1", "lead", 9, "backread"), ("1", "lead", 8, "final")]
    extra += [("2", "lead", 1, "final"), ("3", "bot", 9, "first"), ("new", "bot", 7, "first")]
    extra = pd.DataFrame(extra, columns=["examinee", "rater", "score", "read"]).assign(item="t0")
    responses = Responses(read(pd.concat([table, extra]), engines=["bot"], scales={"t0": "1-9"}))
    rows, mean = responses.table().set_index("examinee"), table.groupby("examinee")["score"].mean()
    assert list(rows.loc[["0", "1", "2", "3", "new"], "reported"]) == [9, 8, 1, mean["3"], 7]
    assert list(rows.loc[["0", "1", "new"], "adjusted_score"]) == [9, 8, 7]
    found = Rereads.of(responses)
    assert (len(found), found.backread, found.unchecked) == (398, 2, 1)
    assert found.top(1).loc[0, "examinee"] == "2"


def test_without_second_reads_nothing_is_adjusted_or_guessed(marked, read):
    ratings = read(marked(second=0, items=2))
    rows = Responses(ratings).table()
    assert rows["fair_score"].isna().all() and rows["adjusted_score"].equals(rows["reported"])
    assert not len(Rereads.of(Responses(ratings))) and reliability(ratings)["one_read"].isna().all()


def test_the_list_finds_what_it_promises_and_beats_the_widest_gaps(marked, read):
    table = marked(examinees=3000, items=3)
    found = Rereads.of(Responses(read(table)))
    rows = found.top().merge(table.drop_duplicates(KEYS)[[*KEYS, "truth"]])
    wrong, promised = (rows["reported"] - rows["truth"]).abs() > 0.5, found.catches(np.array([900])).iloc[0]
    assert wrong[:900].sum() == pytest.approx(promised["listed"], rel=0.1)
    assert wrong.sum() == pytest.approx(found.wrong, rel=0.1)
    assert wrong[:900].sum() > 1.3 * wrong[(rows["highest"] - rows["lowest"]).nlargest(900).index].sum()


def test_every_budget_and_item_and_hidden_names_get_the_same_order_despite_ties(marked, read):
    ratings = read(marked(raters=2, items=2), reread_budget=37)
    found = Rereads.of(Responses(ratings))
    whole = found.top()
    assert whole["chance"].duplicated().mean() > 0.5 and whole["chance"].round(9).is_monotonic_decreasing
    pd.testing.assert_frame_equal(found.top(found.budget), whole.head(37))
    one = Rereads.of(Responses(ratings), "t1").top()
    assert list(one["examinee"]) == list(whole.query("item == 't1'")["examinee"])
    np.testing.assert_array_equal(Rereads.of(Responses(hide_names(ratings))).order, found.order)


def test_the_list_names_the_reader_furthest_from_the_fair_score(marked, read):
    table = marked()
    rows = Rereads.of(Responses(read(table))).top()
    assert rows.loc[rows["lowest"] == rows["highest"], "rater"].isna().all()
    named = rows.merge(table)
    assert len(named) == (rows["lowest"] < rows["highest"]).sum()
    assert ((named["score"] - named["fair_score"]).abs() > (named["reported"] - named["fair_score"]).abs()).all()


def test_score_chances_favour_the_score_nearest_to_the_fair_score(marked, read):
    responses = Responses(read(marked(items=2), scales={"t1": "1-9"}))
    rows, chances = responses.score_chances("t1")
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances.argmax(axis=1) + 1, responses.fair[rows].round())


def test_decisions_are_those_whose_rounded_adjusted_total_crosses_a_cut(marked, read):
    ratings = read(marked(items=2))
    sums = Responses(ratings).table().groupby("examinee")[["reported", "adjusted_score"]].sum()
    before, after = (np.digitize((2 * sums[name]).round() / 2, [9, 11.5]) for name in sums)
    expected = pd.Series(np.where(after > before, "up", "down"), sums.index)[after != before]
    rows = totals_of(ratings, cut_scores=[11.5, 9]).decisions
    assert len(rows) > 20 and rows.set_index("examinee")["change"].to_dict() == expected.to_dict()
    assert ((rows["rounded_total"] >= rows["cut"]) == (rows["change"] == "up")).all()
    assert ((rows["reported_total"] >= rows["cut"]) == (rows["change"] == "down")).all()


def test_raters_who_do_not_differ_move_nobody(marked, read):
    assert totals_of(read(marked(items=3, leans=0)), cut_scores=[12, 15, 18]).decisions.empty


def test_high_scorers_do_not_move_down_for_being_high(real, read):
    totals = totals_of(read(real("conquest_ptam1")), cut_scores=[8])
    assert 0 < (totals.decisions["change"] == "down").sum() <= (totals.reported >= 8).sum() / 5


def test_total_se_allows_for_halo(marked, read):
    table = marked(examinees=1500, items=5, halo=0.5)
    rows = totals_of(read(table)).table().set_index("examinee")
    error = rows["adjusted_total"] - table.drop_duplicates(KEYS).groupby("examinee")["truth"].sum()
    assert (error / rows["total_se"]).std() == pytest.approx(1, abs=0.06)


def test_a_total_needs_every_item_except_in_a_bank_of_prompts(marked, read):
    table = marked(items=2)
    ratings = read(table[(table["item"] == "t0") | (table["examinee"].astype(int) >= 30)])
    assert (totals_of(ratings).whole.sum(), totals_of(ratings).incomplete) == (370, 30)
    assert totals_of(ratings, total_items=["t0"]).incomplete == 0
    bank = totals_of(read(table[(table["item"] == "t0") == (table["examinee"].astype(int) >= 200)]))
    assert bank.length == 1 and bank.table()["total_se"].notna().sum() == 400


@pytest.mark.parametrize(
    ("given_settings", "message"),
    [({"cut_scores": [60]}, "runs from 2 to 18"), ({"total_items": ["esay"]}, "'esay'")],
)
def test_cuts_that_do_not_suit_the_total_are_refused(marked, read, given_settings, message):
    with pytest.raises(InputError, match=message):
        totals_of(read(marked(items=2), scales={"t0": "1-9", "t1": "1-9"}), **given_settings).cuts()


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(st.dictionaries(st.tuples(*(st.integers(0, n) for n in (5, 6, 3))), st.integers(1, 3), min_size=2, max_size=60))
def test_any_small_design_gives_numbers_or_blanks(read, scores):
    rows = [(f"e{e}", f"i{i}", f"r{r}", score, "AB"[e % 2]) for (e, i, r), score in scores.items()]
    table = pd.DataFrame(rows, columns=[*KEYS, "rater", "score", "group"])
    ratings = read(table, columns={name: name for name in table}, scales=dict.fromkeys(table["item"], "1-3"))
    rows = Responses(ratings).table()
    checked = rows["item"].isin(table.loc[table.duplicated(KEYS), "item"])
    assert (rows["fair_score"].between(1, 3) & (rows["fair_se"] > 0)).equals(checked)
    assert np.isfinite(rows["adjusted_score"]).all() and len(Rereads.of(Responses(ratings)).top()) == checked.sum()
    assert reliability(ratings)["one_read"].dropna().between(0, 1).all() and subgroup_gaps(ratings).empty


def test_a_review_offers_the_tables_with_their_public_columns(paper):
    names = ["reported", "adjusted_score", "fair_score", "fair_se", "p1", "p5"]
    assert paper.responses[names].notna().all(axis=None) and len(paper.responses) == len(paper.rereads) == 4700
    assert paper.responses["fair_score"].corr(paper.responses.filter(regex=r"^p\d") @ np.arange(5)) > 0.9
    totals = paper.responses.groupby("examinee")["adjusted_score"].sum()
    np.testing.assert_allclose(paper.examinees["adjusted_total"], totals[paper.examinees["examinee"]])
    assert {"theta", "se", "total_se"} < set(paper.examinees) and paper.decisions.empty


def test_a_multiple_choice_answer_counts_in_the_total_as_it_is(marked, read):
    table = marked()
    answers = table.drop_duplicates("examinee").assign(item="mc", score=lambda rows: rows.index % 2)
    ratings = read(pd.concat([table, answers]), multiple_choice=["mc"])
    both, essay = totals_of(ratings), totals_of(ratings, total_items=["t0"])
    np.testing.assert_allclose(both.adjusted - essay.adjusted, np.arange(400) % 2, atol=1e-8)
    np.testing.assert_allclose(both.se, essay.se)
    assert list(reliability(ratings)["item"]) == ["t0", "total"] and not Rereads.of(both.responses).unchecked


def test_without_rater_ids_there_is_reliability_but_no_lean(marked, read):
    table = marked(examinees=1000)
    slots = table.assign(slot="score" + (table.groupby("examinee").cumcount() + 1).astype(str))
    ratings = read(slots.pivot(index="examinee", columns="slot", values="score").reset_index())
    assert ratings.anonymous and not Responses(ratings).lean.any()
    assert reliability(ratings)["one_read"][0] == pytest.approx(reliability(read(table))["one_read"][0], abs=0.02)
