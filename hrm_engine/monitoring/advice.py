"""The plain words for each effect, and for each reason why a rater cannot be judged."""

from typing import NamedTuple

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
}
CERTAINTY = {0.99: "Almost certain", 0.9: "Very likely", 0.7: "Likely", 0.0: "Possible"}

NOTES = {
    "": "",
    "anonymous": "The file has score slots but no rater ids, so no rater can be judged.",
    "no_overlap": "Nobody else scored any of this rater's responses, so there is nothing to compare with.",
    "one_class": "Nearly all responses to this item are alike, so precision cannot be estimated.",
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
ENGINE_ACTION = "Check how the engine was calibrated."


class Facts(NamedTuple):
    labels: tuple[str, ...]  # the item's scores as the user writes them
    score: int  # the one that the effect is about, if any
    shares: np.ndarray  # of each score, were the rater to score every response
    usual: np.ndarray  # the same for the typical rater
    leniency: float
    changed: float  # the share of scores that the effect changes


def percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def advise(effect: str, facts: Facts, engine: bool = False) -> tuple[str, str]:
    """What the rater does, then what to do about it."""
    labels, shares, usual, score = facts.labels, facts.shares, facts.usual, facts.score
    if effect in ("lenient", "severe"):
        way = "higher" if effect == "lenient" else "lower"
        seen = f"Scores {abs(facts.leniency):.1f} points {way} than the typical rater on average."
    elif effect == "low_precision":
        changed = percent(facts.changed)
        seen = f"Tells the score levels apart less well than the typical rater, which changes {changed} of scores."
    elif effect == "one_score":
        seen = f"Gave every response a {labels[score]}; colleagues give that to {percent(usual[score])}."
    else:
        about = [0, -1] if effect in ("central_tendency", "extreme_scores") else [score]
        named, own = " or a ".join(labels[one] for one in about), percent(shares[about].sum())
        seen = f"Gives {own} of responses a {named}, where the typical rater gives {percent(usual[about].sum())}."
    return seen, ENGINE_ACTION if engine else ACTIONS[effect]


def advise_halo(flat: float, usual: float) -> str:
    """`flat` is the share of responses that get one score on every trait."""
    return (
        f"Scores the traits of a response more alike than colleagues do: {percent(flat)} get the same score on every "
        f"trait, against {percent(usual)} for colleagues."
    )
