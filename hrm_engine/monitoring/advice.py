"""The plain words for each effect, and for each reason why a rater cannot be judged."""

import numpy as np

EFFECT_NAMES = {
    "central_tendency": "Central tendency",
    "lenient": "Lenient",
    "severe": "Severe",
    "range_restriction": "Range restriction",
    "extreme_scores": "Extreme scores",
    "skipped_score": "Skips a score",
    "low_precision": "Low precision",
    "one_score": "One score throughout",
    "halo": "Halo",
    "drift": "Drift",
    "subgroup_bias": "Subgroup bias",
}

HEADLINES = {
    "central_tendency": "Avoids both ends of the scale",
    "lenient": "Scores too high",
    "severe": "Scores too low",
    "range_restriction": "Avoids one end of the scale",
    "extreme_scores": "Gives the end scores too often",
    "skipped_score": "Skips a score",
    "low_precision": "Scores inconsistently",
    "one_score": "Gives one score throughout",
    "halo": "Scores the traits too much alike",
    "drift": "Has changed over time",
    "subgroup_bias": "Marks one group differently",
}
STATE_HEADLINES = {"recovered": "Has recovered", "coached": "Coached, and too soon to tell"}
CERTAINTY = {0.99: "Almost certain", 0.9: "Very likely", 0.7: "Likely", 0.0: "Possible"}

NOTES = {
    "": "",
    "anonymous": "The file has score slots but no rater ids, so no rater can be judged.",
    "no_overlap": "Nobody else scored any of this rater's responses, so there is nothing to compare with.",
    "one_class": "The great majority of this item's scores are the same, so precision cannot be estimated.",
    "one_score": "This rater gave only one score, so precision cannot be estimated.",
    "two_raters": "Only two raters can be compared here, and a gap between two could be either one's.",
    "few_shared": "Too few of this rater's responses were also scored by someone else.",
    "undecided": "An effect is possible but not certain. More shared responses would settle it.",
}

ACTIONS = {
    "lenient": "Backread some of their higher scores, and go over the anchor papers at each boundary.",
    "severe": "Backread some of their lower scores, and go over the anchor papers at each boundary.",
    "central_tendency": "Go over the anchor papers for both ends of the scale.",
    "extreme_scores": "Go over what sets the end scores apart from the scores next to them.",
    "range_restriction": "Go over the anchor papers for that score.",
    "skipped_score": "Go over the anchor papers for that score and the two beside it.",
    "low_precision": "Backread a spread of their work, and retrain on the whole rubric.",
    "one_score": "Check that the scores were recorded properly, then rescore this work.",
    "halo": "Ask them to score one trait at a time, and go over papers whose traits differ.",
}
STATE_ACTIONS = {
    "recovered": "Backread their earlier work, not their recent work.",
    "coached": "Send second reads their way, and look again in a few days.",
}
CROWDED_OUT = "Large enough to act on, but others in this pool are further out."
ENGINE_ACTION = "Check how the engine was calibrated."


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def leaned(points: float) -> str:
    way = "higher" if points > 0 else "lower"
    return f"Scored {abs(points):.2f} points {way} than the typical rater, on the same responses."


def disagreed(points: float, usual: float) -> str:
    return f"Differed from other readers by {points:.2f} points on average, in both directions; {usual:.2f} is usual."


def named_scores(labels: tuple[str, ...], scores: np.ndarray) -> str:
    """ "a 1 or a 5", or "2 or less, or a 5", from a mask of the scores."""
    at = np.flatnonzero(scores)
    runs = [(run[0], run[-1]) for run in np.split(at, np.flatnonzero(np.diff(at) > 1) + 1)]
    words = [
        f"a {labels[low]}" if low == high else f"{labels[low]} or more" if low else f"{labels[high]} or less"
        for low, high in runs
    ]
    return (" or " if len(runs) == len(at) else ", or ").join(words)


def gave(scores: str, share: float, usual: float) -> str:
    many = "no response" if share == 0 else "every response" if share == 1 else f"{percent(share)} of responses"
    return f"Gave {many} {scores}; on the same work the typical rater gives that to {percent(usual)}."


def scattered(flagged: int, people: int, apart: float) -> str:
    return (
        f"These raters share no common standard: {flagged:,} of {people:,} surely differ from the typical rater, and "
        f"the leans of any two are {apart:.2f} points apart on average. Recalibrate the whole team first. Only those "
        "who stand out even from this pool are listed to act on."
    )


def blurred_traits(flat: float, usual: float) -> str:
    """`flat` is the share of responses that get one score on every trait."""
    return (
        f"Scored the traits of a response more alike than colleagues do: {percent(flat)} got the same score on every "
        f"trait, against {percent(usual)} for colleagues."
    )
