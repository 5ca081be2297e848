"""Words that exports use in their cells."""

import re

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells

MISSING_WORDS = ("na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "<na>", "missing", ".", "-", "--", "–", "—", "?")
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
YES_NO = frozenset({"yes", "no", "true", "false", "y", "n"})
CODE = rf"{cells.LETTER}{{1,3}}|(?i)blank|off.?(topic|purpose)|code .+"
REJECTED = r"(?i)reject(ed)?|invalid|excluded?|spam|void(ed)?|cancell?ed|deleted|withdrawn|draft|survey preview"
UNNAMED = "unnamed"  # the rater_type of a score slot that has no rater id

READ_WORDS = {
    "first": r"first|1st|1|initial|primary|original",
    "second": r"second|2nd|2|double|reliability|irr|blindsecond",
    "third": r"third|3rd|3|resolution|adjudicat\w+|arbitrat\w+|tiebreak(er)?",
    "validity": r"validity|validation|calibration|seed(ed)?|anchor|check(set)?|qualif\w+|gold",
    "backread": r"back(read(ing)?)?|readbehind|behind|review|supervisor",
    "final": r"final|resolved|reported|consensus|(score)?ofrecord",
    "ordinary": r"|na|nan|null|none|fourth|\d+(th)?|operational|live|regular|normal|standard|production|ordinary",
}
_ENGINE = re.compile(r"engine|machine|automat|computer|model|gpt|llm|\b(ai|aes|auto|bot|system|e rater)\b")

_MODELS = "claude|gemini|llama|mistral|gemma|grok|copilot|phi|opus|sonnet|haiku|bard|kimi|command r|o[134](?= [a-z])"
_VERSION = r"\d+ ?[ \da-z]*[\db]|\d+ [a-z]+|pro|plus|mini|flash|opus|sonnet|haiku|large|small|instruct|score|rating"
_ENGINE_NAME = re.compile(
    r".*\b((chat)?gpt|llm|deepseek|qwen|mixtral|openai|anthropic)(\d\w*)?\b.*"
    r"|(engine|machine|auto(mated)?|ai|aes|system|model|e rater)( (score|rating|rater|scorer|\d+))?"
)

_ORDERS = (
    "very low, low, medium, mid, middle, moderate, high, very high",
    "very poor, poor, weak, fair, average, adequate, satisfactory, good, very good, strong, excellent, outstanding",
    "below basic, novice, beginning, emerging, basic, developing, approaching, intermediate, proficient, advanced, "
    "exemplary, distinguished",
    "below, does not meet, approaches, partially meets, meets, exceeds",
    "fail, borderline, pass, merit, distinction",
    "incorrect, wrong, partial, correct, right",
    "no, partly, yes",
    "false, true",
    "a1, a2, b1, b2, c1, c2",
    "f, e, d-, d, d+, c-, c, c+, b-, b, b+, a-, a, a+",
)


def is_missing(labels: pd.Index | pd.Series) -> np.ndarray:
    """Which labels are empty, or a word for that."""
    return cells.among(labels.str.lower(), ("", *MISSING_WORDS))


def is_no_code(labels: pd.Index) -> np.ndarray:
    """Which labels in a column of condition codes say that the response was scored."""
    return is_missing(labels) | cells.among(labels.str.lower(), ("0", "no", "ok", "false", "scored", "scorable"))


def word_order(words: list[str]) -> list[str]:
    """The `words` that belong to a well-known scale, lowest first, to suggest to the user; the others may be codes."""
    spelling = {word.lower(): word for word in words}
    best = max(([spelling[word] for word in order.split(", ") if word in spelling] for order in _ORDERS), key=len)
    return best if len(best) > 1 and all(len(word) <= 2 for word in set(words) - set(best)) else []


def read_kind(word: str) -> str | None:
    """The kind of read that a cell such as "2nd read" or "Back-read" names."""
    plain = re.sub(r"\.0+$|[\W_]", "", word.lower())
    pattern = "(?:read|reader|rater|score|r)?(?:{})(?:read|reading|rating|score|paper)?"
    return next((kind for kind, words in READ_WORDS.items() if re.fullmatch(pattern.format(words), plain)), None)


def rater_type(word: str) -> str:
    return "engine" if _ENGINE.search(re.sub(r"[\W_]", " ", word.lower())) or engine_name(word) is not False else ""


def engine_name(name: str) -> bool | None:
    """Whether a rater's whole name is an engine's or a language model's; None if it could also be a person's."""
    plain = re.sub(r"[\W_]+", " ", name.lower()).strip()
    if re.search(rf"\b({_MODELS}) ?({_VERSION})\b", re.sub(r"(?<=[a-z])\d+$", "", plain)):
        return None if re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", name) else True
    if re.fullmatch(rf"({_MODELS}) ?\d*", plain) and plain not in ("gemma", "kimi", "phi"):
        return True if re.search(r"-\d", name) else None
    return bool(_ENGINE_NAME.fullmatch(plain)) and not re.match(r"Ai\b", name)
