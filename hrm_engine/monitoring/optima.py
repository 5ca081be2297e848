"""Findings about an item's latent classes: one that has emptied, or a second solution that fits nearly as well."""

from collections.abc import Iterator

from hrm_engine.monitoring.advice import percent
from hrm_engine.monitoring.evidence import ItemComparison

CLOSE_RIVAL = 3.0  # log posterior: a solution that falls short by less has odds better than 1 to 20
WORTH_SAYING = 0.1  # share of the responses that it must put at another level


def has_close_rival(item: ItemComparison) -> bool:
    """Whether the data leave it open how the classes line up with the scores."""
    optima = item.estimates.optima
    return optima.gap < CLOSE_RIVAL and optima.apart > WORTH_SAYING


def class_findings(item: ItemComparison) -> Iterator[tuple[str, str, float]]:
    """The kind, text and estimate of each finding."""
    estimates, labels = item.estimates, item.scale.labels
    if len(emptied := estimates.emptied):
        named = " or ".join(labels[m] if len(labels) == len(estimates.sizes) else str(m + 1) for m in emptied)
        yield (
            "emptied_class",
            f"The model puts almost no response at level {named} ({percent(estimates.sizes[emptied].sum())}), although "
            "raters give such scores. They may tell fewer levels apart than the scale has. Trust comparisons between "
            "raters more than the share of responses at each level. Validity papers would settle it.",
            estimates.sizes[emptied].sum(),
        )
    if has_close_rival(item):
        yield (
            "several_optima",
            "The ratings fit two ways of sorting the responses into levels almost equally well, and the better one is "
            "shown. Trust comparisons between raters more than the share of responses at each level. Validity papers "
            "or more second reads would settle it.",
            estimates.optima.gap,
        )
