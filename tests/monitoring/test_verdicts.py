import pandas as pd

import hrm_engine
from hrm_engine.monitoring.verdicts import compare_verdicts
from hrm_engine.simulate import Design, Effect, even_item, simulate, standard_effect


def verdicts_of(table):
    return compare_verdicts(hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(table)))).set_index("rater")


def test_a_sound_rater_with_a_severe_partner_is_cleared_and_the_reason_given():
    effects = {("a", "R1"): standard_effect("severe", 5, 1.3), ("a", "R3"): Effect("", shift=(0, 0.5, -0.5, 0))}
    design = Design(4000, (even_item("a", 5),), raters=10, workload_spread=0, effects=effects, variation=0.3)
    table = simulate(design).ratings
    beside_severe = table["examinee"].isin(table.query("rater == 'R1'")["examinee"])
    table.loc[beside_severe & table["rater"].isin(["R2", "R4", "R5"]), "rater"] = "Partner"
    found = verdicts_of(table)[["model", "cutoffs", "outcome", "reason"]]
    assert list(found.loc["Partner"]) == ["No flag", "Lenient", "cutoffs_only", "partners"]
    assert list(found.loc["R1"]) == ["Severe", "Severe", "same", "same"]
    assert list(found.loc["R3"]) == ["Skips a score", "No flag", "model_only", "unseen"]
    assert found.at["R7", "outcome"] == "neither"


def test_a_hard_item_and_small_workloads_explain_the_cutoffs_false_alarms():
    hard = verdicts_of(simulate(Design(2000, (even_item("a", 5, d=1.8),), raters=10, variation=0)).ratings)
    assert hard["reason"].mode()[0] == "whole_item"
    few = verdicts_of(simulate(Design(400, (even_item("a", 5),), raters=50, workload_spread=0, variation=0)).ratings)
    assert few.query("outcome == 'cutoffs_only'")["reason"].mode()[0] == "chance"


def test_without_second_reads_neither_method_judges():
    found = verdicts_of(pd.DataFrame({"examinee": range(6), "rater": list("AABBCC"), "score": [1, 2, 3, 1, 2, 3]}))
    assert set(zip(found["model"], found["cutoffs"], strict=True)) == {("Not yet certain", "No second reads")}
