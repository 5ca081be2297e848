"""The many-facet Rasch model's tables and figures, for its page and the technical report."""

from dashboard.charts.facets import wright_map
from dashboard.charts.models import errors_by_raters
from dashboard.reports.exhibits import GROUP, RATER, Column, Exhibit
from dashboard.text import counted
from hrm_engine import Facets, Fit, theta_errors

USUAL_FIT = (0.5, 1.5)
_SEVERITY = {
    "n": Column("Ratings", ",d"),
    "severity": Column("Severity", "+.2f", "In logits. Above 0, the rater gives lower scores for the same work."),
    "se": Column("SE", ".2f", "The standard error of severity, allowing for the error in the examinees' measures."),
    "infit": Column("Infit", ".2f", "Mean square of the residuals, weighted by information. 1 is as expected."),
    "infit_t": Column("Infit t", "+.1f", "Infit as a standard normal deviate."),
    "outfit": Column("Outfit", ".2f", "Unweighted mean square, which a few surprising scores can raise."),
    "outfit_t": Column("Outfit t", "+.1f", "Outfit as a standard normal deviate."),
}
_SEPARATION = {
    "n": Column("Number", ",d"),
    "sd": Column("SD", ".2f", "In logits, error included."),
    "rmse": Column("RMSE", ".2f", "The root mean square of the standard errors."),
    "separation": Column("Separation", ".2f", "The SD without its error, over the RMSE."),
    "strata": Column("Strata", ".1f", "Levels that lie three errors apart: (4 × separation + 1) / 3."),
    "reliability": Column("Reliability", ".2f", "The share of the variance that is not error."),
}


def groups(facets: Facets) -> list[int]:
    """The groups of two or more linked raters, largest first."""
    return facets.separation["group"].dropna().tolist()


def severity_exhibit(facets: Facets) -> Exhibit:
    title, raters, linked = "Severity and fit", facets.raters, groups(facets)
    if not linked:
        reason = "No two raters share an examinee and an item, so a severe rater cannot be told from weaker work."
        return Exhibit("facets_raters", title, reason)
    alone, fit = raters["severity"].isna(), raters[["infit", "outfit"]]
    raters = raters.assign(group=raters["group"].astype("Int64").mask(alone))
    raters = raters.sort_values(["group", "severity", "rater"], ascending=[True, False, True])
    low, high = USUAL_FIT
    noisy, muted = (fit > high).any(axis=1).sum(), (fit < low).any(axis=1).sum()
    sentences = [
        "The facets model did not converge, so treat these as provisional." if not facets.converged else "",
        "Severity is in logits from the mean rater, and positive is severe.",
        f"The raters fall into {len(linked):,} groups that cannot be compared: each has its own zero."
        if len(linked) > 1
        else "",
        f"No estimate is given for {counted(alone.sum(), 'rater')} linked to nobody." if alone.any() else "",
        f"Infit and outfit are 1 where scores vary as the model expects. Raters with either above {high} (erratic): "
        f"{noisy or 'none'}. Under {low} (too predictable): {muted or 'none'}.",
        "Standard errors take a rater's scores on one examinee's items as independent, so halo makes them too small."
        if facets.items["item"].nunique() > 1
        else "",
    ]
    columns = {"rater": RATER} | ({"group": GROUP} if len(linked) > 1 else {}) | _SEVERITY
    return Exhibit("facets_raters", title, " ".join(filter(None, sentences)), raters, columns, ranked=True)


def separation_exhibit(facets: Facets) -> Exhibit:
    rows = facets.separation
    text = (
        "For raters, low is good: a reliability near 1 says that their severities surely differ, not that they agree. "
        "The examinees' figure takes every rating as new evidence, so it is not the reliability of their scores."
    )
    columns = {"facet": Column("Facet")} | ({"group": GROUP} if len(groups(facets)) > 1 else {}) | _SEPARATION
    return Exhibit("facets_separation", "Separation", text, rows.assign(facet=rows["facet"].str.capitalize()), columns)


def wright_exhibit(facets: Facets, group: int) -> Exhibit:
    rows = facets.wright_map(group).sort_values(["facet", "logit", "name"], ignore_index=True)
    text = (
        "Higher up are abler examinees, more severe raters and harder steps. Step 1 lies between an item's two lowest "
        "scores: an examinee level with it is as likely to get either from the mean rater."
    )
    title = "Wright map" + (f", group {group}" if len(groups(facets)) > 1 else "")
    return Exhibit("wright_map", title, text, rows, figure=wright_map(rows), ranked=True)


def contrast_exhibit(fit: Fit, facets: Facets) -> Exhibit | None:
    """θ's standard error under both models; None where no item measures θ."""
    errors = theta_errors(fit, facets)
    text = (
        "The facets model takes every rating as new evidence about the examinee, so its standard error falls to zero. "
        "More raters only make it surer what each response is worth, and the HRM-SDT stops there. These are each "
        "model's own claims, for examinees who take every item and median raters. The examinees' SD is 1."
    )
    title = "What more raters can tell about an examinee"
    return None if errors.empty else Exhibit("theta_errors", title, text, errors, figure=errors_by_raters(errors))
