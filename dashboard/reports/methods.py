"""A methods paragraph that says what was done in this run, and its reference."""

import hrm_engine
from dashboard.text import counted
from hrm_engine import Review
from hrm_engine.psychometrics.variants import ITEM_MODELS

REFERENCE = (
    "DeCarlo, L. T., Kim, Y., & Johnson, M. S. (2011). A hierarchical rater model for constructed responses, with a "
    "signal detection rater model. Journal of Educational Measurement, 48, 333–356."
)
_LINKS = {"logit": "logistic", "probit": "normal"}
_PRIORS = {
    "pooled": (
        "posterior modes, with each rater's log d and criteria drawn from a Student-t pool estimated per item, and a "
        "spike-and-slab shift in proficiency for each rater's caseload"
    ),
    "paper": "posterior modes with Bayes constants of {bayes_raters:g} (raters) and {bayes_classes:g} (classes)",
    "none": "by marginal maximum likelihood, with no prior",
}


def methods(review: Review) -> str:
    return " ".join(filter(None, [*_model(review), *_flags(review)]))


def _model(review: Review) -> list[str]:
    fit, settings, raters = review.fit, review.fit.settings, review.raters
    people, engines = (raters.loc[raters["engine"] == kind, "rater"].nunique() for kind in (False, True))
    has_theta = bool(fit.estimates.item_curves)
    return [
        f"We analysed {counted(int(raters['n'].sum()), 'independent rating')} of "
        f"{counted(len(fit.examinees), 'examinee')} on {counted(raters['item'].nunique(), 'item')} by "
        f"{counted(people, 'human rater')}{' and ' + counted(engines, 'scoring engine') if engines else ''} with "
        f"Raterscope {hrm_engine.__version__}, using the hierarchical rater model with a signal detection rater model "
        "(HRM-SDT; DeCarlo, Kim, & Johnson, 2011).",
        f"Raters were {_LINKS[settings.link]}, each with a detection parameter d and response criteria per item, over "
        + (f"{settings.classes} latent classes." if settings.classes else "one latent class per score."),
        f"The classes followed a {ITEM_MODELS[settings.item_model].lower()} model."
        if has_theta
        else "Class sizes were estimated freely, as proficiency was not identified.",
        "Raters were fitted on each item alone, and the item layer afterwards."
        if has_theta and fit.traits == "separate"
        else "",
        f"Estimates are {_PRIORS[settings.prior].format(**settings.to_dict())}.",
        f"The fit {'converged' if fit.converged else 'did not converge'} (log-likelihood {fit.log_likelihood:,.1f}).",
        "The model's intervals are 95%, from the observed information.",
    ]


def _flags(review: Review) -> list[str]:
    rules, typical = review.settings, [item.typical for item in review.items.values()]
    standard = "the centre of the largest cluster of human raters in their connected group, or near their mean if none"
    if any(one.truth.any() for one in typical):
        standard += ", with criteria fixed by the true scores where there were enough validity papers"
    if rules.reference_raters:
        standard += ", or the centre of the named reference raters in a group that had any"
    return [
        f"Each rater was compared with a typical rater: {standard}.",
        "Leniency was estimated from the scores by least squares, with a term for each response and each rater.",
        f"A rater was flagged where the posterior probability of an effect reached {rules.required_probability:g}, "
        "either under the model on one item, or from those least-squares differences pooled over their items, with "
        "errors clustered by examinee and an empirical Bayes prior.",
        f"The least effects were a d under {rules.precision_ratio:g} of the typical d, and criteria (c / d) that "
        f"differ from the typical rater's by {rules.shift_size:g} classes for leniency or severity, "
        f"{rules.spread_size:g} for central tendency or extreme scores, and {rules.restriction_size:g} for range "
        "restriction.",
        f"Halo had to remove {rules.halo_size:.0%} of the differences between traits."
        * (len(review.fit.estimates.item_curves) > 1 and review.fit.traits == "separate"),
        f"Drift had to reach {rules.drift_size:g} points against the same period's pool." if review.drift.items else "",
        "Subgroup bias was a gap between groups of examinees, set against colleagues' scores for the same examinees. "
        f"It was flagged from a probability of {rules.bias_probability:g}."
        if review.fit.ratings.table["group"].nunique() > 1
        else "",
        f"A rater was listed to act on where the probability reached {rules.act_probability:g}, and the effect lay "
        f"outside the range of ordinary raters in the pool and was large enough to matter ({rules.act_size:g} standard "
        "deviations of the scores, for leniency or severity); other flagged raters were listed to watch.",
        "These cut-offs are the software's settings, not the paper's.",
    ]
