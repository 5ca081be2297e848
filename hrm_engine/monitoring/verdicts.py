"""The model's verdict on each rater beside the one from fixed cut-offs, and why the two differ."""

import numpy as np
import pandas as pd

from hrm_engine.classical.tables import cutoff_verdicts
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.profile import partner_leans
from hrm_engine.monitoring.review import Review

PARTNER_POINTS = 0.05  # second readers who lean by less than this explain nothing
REASONS = {
    "same": "Both methods name the same effect.",
    "neither": "",
    "unpaired": "No second reader scored this rater's responses, so the cut-offs have nothing to go on.",
    "chance": "The cut-off is crossed by no more than luck can explain, given the number of shared responses.",
    "undecided": "The gap to second readers is more than luck, but the model cannot yet pin an effect on this rater.",
    "partners": "The gap comes largely from this rater's second readers, who lean the other way. The cut-offs blame "
    "both sides; the model compares each with the typical rater.",
    "whole_item": "Most raters of this item miss the QWK cut-off, so that says more about the item than the rater.",
    "small": "The difference from second readers looks real, but it is too small beside the typical rater to act on.",
    "masked": "This rater's second readers lean the same way, which hides the gap from the cut-offs.",
    "mild_shift": "The gap to second readers stays inside the SMD cut-off. The model also allows for who they were.",
    "ends": "The effect lies at the ends of the scale, so it moves the mean and the spread too little for a cut-off.",
    "noise": "QWK stays high when responses differ widely, even if a rater is much less precise than colleagues.",
    "unseen": "None of the three cut-offs looks for this effect.",
    "noise_named": "Scattered scores can move the mean or the spread too. The model finds that precision is the cause.",
    "shape_named": "A mean and a spread cannot say where on the scale a rater departs. The model checks each boundary.",
}
_SHIFTS = ("lenient", "severe")
_ENDS = ("central_tendency", "extreme_scores", "range_restriction")


def compare_verdicts(review: Review) -> pd.DataFrame:
    """A row per item and rater: `model` and `cutoffs` in words, their `outcome`, and the `reason` with its `why`.

    `outcome` says who flags: "same", "different" (both, for different effects), "model_only", "cutoffs_only" or
    "neither". `partners` is the mean leniency of the rater's second readers, in score points.
    """
    ids = ["item", "rater"]
    table = cutoff_verdicts(review.agreement, review.settings)
    table = table.merge(review.raters[[*ids, "group", "status", "leniency"]], on=ids)
    table = table.merge(partner_leans(review)[[*ids, "partners"]], how="left", on=ids)
    found = pd.crosstab([review.flags["item"], review.flags["rater"]], review.flags["effect"]) > 0
    found = found.reindex(pd.MultiIndex.from_frame(table[ids]), columns=list(EFFECT_NAMES), fill_value=False)
    found = found.reset_index(drop=True).astype(bool)

    flagged, raised = found.any(axis=1), table["effect"] != ""
    same = (found.to_numpy() & (table["effect"].to_numpy()[:, None] == found.columns.to_numpy())).any(axis=1)
    outcome = np.select(
        [same, flagged & raised, flagged, raised], ["same", "different", "model_only", "cutoffs_only"], "neither"
    )
    names = np.array([f", {name}" for name in EFFECT_NAMES.values()], object)
    model = pd.Series(np.where(found, names, "").sum(axis=1), dtype="str").str.removeprefix(", ")
    table = table.assign(
        model=model.where(flagged, np.where(table["status"] == "too_few", "Not yet certain", "No flag")),
        cutoffs=table["effect"].map(EFFECT_NAMES | {"": "No flag"}).where(table["n"] > 0, "No second reads"),
        outcome=outcome,
    )
    reason = pd.Series(_reasons(table, found), dtype="str")
    return table.assign(reason=reason, why=reason.map(REASONS))


def _reasons(table: pd.DataFrame, found: pd.DataFrame) -> np.ndarray:
    """The first reason that the figures bear out."""
    outcome, partners = table["outcome"], table["partners"]
    extra, missed = outcome == "cutoffs_only", outcome == "model_only"
    leaning = partners.abs() >= PARTNER_POINTS
    blamed = leaning & (partners * table["smd"] < 0) & (partners.abs() >= table["leniency"] * np.sign(table["smd"]))
    common = (
        table["weak"].where(table["n"] > 0).astype(float).groupby([table["item"], table["group"]]).transform("mean")
    )
    shift, ends = (found[list(effects)].any(axis=1) for effects in (_SHIFTS, _ENDS))
    tests = {
        "same": outcome == "same",
        "neither": outcome == "neither",
        "unpaired": table["n"] == 0,
        "whole_item": extra & (table["effect"] == "low_precision") & (common > 0.5),
        "partners": extra & table["effect"].isin(_SHIFTS) & blamed,
        "chance": extra & (table["effect_tested"] == ""),
        "undecided": extra & (table["status"] == "too_few"),
        "small": extra,
        "masked": missed & shift & leaning & (partners * table["leniency"] > 0),
        "mild_shift": missed & shift,
        "ends": missed & ends,
        "noise": missed & found["low_precision"],
        "noise_named": found["low_precision"],
        "shape_named": shift | ends,
    }
    return np.select(list(tests.values()), list(tests), "unseen")
