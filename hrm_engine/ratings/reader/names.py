"""What a column's name says. Only a whole name gives a role: a word inside one is at most a hint."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

_RATER = "rater|reader|scorer|marker|judge|grader|annotator|assessor|examiner|evaluator|reviewer|coder|worker"
_SCORE = "score|rating|mark|points|grade"
_PERSON = "student|stud|candidate|cand|pupil|learner|testtaker|applicant|ratee|writer|ssid"
_WORK = "paper|script|essay|submission|document|doc|portfolio|poster|video|clip|stimulus|story|sentence|recording|hit"
_KEY = "true|key|correct|gold"
# Whole names, without spaces or a word such as "id". Where several columns fit a role, the earlier pattern wins. A
# pattern that starts with "?" has other meanings too: a participant may be the one who scores.
_NAMES = {
    "examinee": (
        *("examinee", _PERSON, _WORK, "?person|participant"),
        *("?pid|sid|response|sample|text|case|subject|image|patient", "?id|name|firstname|lastname|surname"),
    ),
    "item": ("item", "trait|criterion|criteria|dimension|domain|aspect", "prompt|task|question|essayset|station"),
    "rater": ("rater", _RATER, "(scored|rated|marked|graded)by|rid|trainee|yourname", "?teacher|user|observer"),
    "score": ("score", f"(rater|human|given|raw|holistic|item|trait|essay)?({_SCORE})s?", "?value|level|band|label"),
    "read": ("read|(read|reading|score|rating)(type|kind|order|sequence)|(type|kind)ofread",),
    "attempt": ("attempt|try", "?round|sitting|retake"),
    "rater_type": (f"({_RATER})(type|kind)|(type|kind)ofrater",),
    "time": (
        "time",
        "(survey)?timestamp|datetime|(scored|rated|marked|created|submitted|scor(e|ing)|rating|read)(at|on|date|time)",
        "date|datescored|(submit|recorded|completion|end)(date|time)",
        "day|scoringday|week|session|period|timepoint|occasion|start(date|time)",
    ),
    "team": (f"(({_RATER})s?|scoring)?team|({_RATER})group|teamlead(er)?|table",),
    "group": ("group|subgroup|(examinee|student)group", "gender|sex|ethnicity|race|ell|cohort|school|class|country"),
    "true_score": (f"({_KEY}|validity|expert|master|reference|target|anchor)({_SCORE})|truth|true|gold|(answer)?key",),
    "code": ("(condition|cond|nonscore|nonscorable)code|cc",),
}
ROLES = (*_NAMES, "ignore")
PER_SLOT = ("rater", "rater_type", "time", "team", "code")  # roles of which each slot may have its own column
OWN_SLOTS = ("final", "backread", "engine")  # scores that are no rater's own read
_ID = "ids?|no|nr|num|number|code|name|identifier"
_NO_SCORE = (
    "total|tot|sum|mean|avg|average|median|sd|composite|trust|confidence|weight|duration|seconds|secs|minutes|age|year"
    "|count|wordcount|words|length|percent|pct|percentile|rank|row|index|unnamed|flag|flagged|comments?|notes?|remarks?"
    "|batch|version|maximum|minimum|diff|difference|discrepancy|agreement|theta|gender|sex|ethnicity|school|status"
    "|progress|finished|purpose|chance|fair score|feedback|(max|min) (score|points|marks?)|grade level"
)
_PLAIN = rf"{_SCORE}|{_ID}|{_RATER}|{_WORK}|word|time|in|of|work|assignment|\d+"  # words that add nothing to those
_TRAIT = (
    "style|org|organi[sz]ation|conv|conventions?|content|ideas|voice|fluency|grammar|vocabulary|mechanics|coherence"
    r"|cohesion|syntax|evidence|elaboration|development|structure|accuracy|holistic|trait|item|criterion|domain|essay"
    r"|task|prompt|question|[kq] \d+"
)
_HINTS = {
    "examinee": f"{_PERSON}|{_WORK}|examinee|text|case|image|sample|response|project|item|unit|uid",
    "rater": rf"{_RATER}|trainee|teacher|observer|human|e ?mail|your|respondent|participant|user(name)?|^[rh] \d+",
    "trait": _TRAIT,
    "task": "type|kind|form|genre|mode|topic|test|part|section|assignment$|system|round|wave|year|prompt|task|set"
    "|title|theme|passage|exercise|scenario",
    "id": _ID,
    "no score": _NO_SCORE,
}
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_SLOT_WORD = re.compile(f"{_RATER}|{_SCORE}|read|human|sc|[rhs]")
_SLOT_NAMES = {
    "final": "final|resolved|consensus|reported",
    "backread": "backread|behind",
    "3": "resolution|resolver|adjudicator|adjudicated|adjudication",
    "engine": "engine|machine|auto|automated|ai|aes|llm|system",
}


class Named(NamedTuple):
    """Of several columns with one role, the least wins."""

    weak: bool
    rank: int
    role: str


@lru_cache(maxsize=16_384)
def words(name: str) -> tuple[str, ...]:
    """Lower-case words and numbers, however the name joins them: RaterID2 is rater, id, 2."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:200])).lower()
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)(?![a-z])", "", name)))


@lru_cache(maxsize=16_384)
def named(name: str) -> Named | None:
    """The role that a whole name stands for."""
    parts = words(re.sub(r"(?<=\S)\s*[(\[].*[)\]]$", "", name[:100]))
    if parts[1:] and len(parts[-1]) == 1:  # Tim E is no time
        return None
    bare = "".join(part for part in parts if not re.fullmatch(_ID, part))
    for text in dict.fromkeys(("".join(parts), bare, re.sub(r"^id|(id|name|number|code)$", "", bare))):
        for role, patterns in _NAMES.items():
            for rank, pattern in enumerate(patterns):
                if re.fullmatch(pattern.removeprefix("?"), text):
                    return Named(pattern[0] == "?", 3 * rank + (2 if "name" in parts else "id" not in parts), role)
    return None


def role_of(name: str) -> str | None:
    found = named(name)
    return found.role if found else None


def hints(name: str, kind: str) -> bool:
    """Whether a word of the name points to an "examinee", "rater", "trait", "task", "id" or "no score"."""
    return bool(re.search(rf"\b({_HINTS[kind]})\b", " ".join(words(name))))


def names_no_score(name: str) -> bool:
    """Whether every word says so. "Total score" and "word count" do; "Max B" and "Li Sum" are people."""
    return hints(name, "no score") and bool(re.fullmatch(rf"(({_NO_SCORE}|{_PLAIN}) )+", " ".join(words(name)) + " "))


def keyed_trait(name: str) -> str:
    """The trait of which this column is the key, as in "True Ideas" or "ideas_key"; otherwise ""."""
    parts = words(name)
    trait = [part for part in parts if not re.fullmatch(f"{_KEY}|{_SCORE}", part)]
    return _as_written(trait, name) if any(re.fullmatch(_KEY, part) for part in parts) else ""


def names_a_key(title: str) -> bool:
    """For a file or a sheet."""
    return bool(re.search(r"\b(keys?|answers|true scores?)( \d+)?$", " ".join(words(title))))


@dataclass(frozen=True)
class SlotName:
    """style_score2 is slot "2" of the trait "style". `role` is what its other words say it holds."""

    slot: str = ""  # a number, "final", "backread" or "engine"
    trait: str = ""
    role: str | None = None


@lru_cache(maxsize=16_384)
def slot_name(name: str) -> SlotName:
    parts = [_ORDINALS.get(part, part) for part in words(name)]
    slot, at = ("", None) if re.search(r"\bAi\b", name) else _slot(parts)  # Ai is a person, and AI is not
    others = [part for place, part in enumerate(parts) if place != at]
    role = role_of(" ".join(others))
    if role in PER_SLOT and role != "rater":
        return SlotName(slot, "", role)
    trait = [part for part in others if not _SLOT_WORD.fullmatch(part) and not re.fullmatch(_ID, part)]
    scored = any(re.fullmatch(f"{_SCORE}|sc?", part) for part in others)
    rated = any(re.fullmatch(f"{_RATER}|r|resolver|adjudicator|{_ID}", part) for part in parts)
    return SlotName(slot, _as_written(trait, name), "score" if scored else "rater" if rated else None)


def _slot(parts: list[str]) -> tuple[str, int | None]:
    """The slot, and which word gives it: a number after a word such as rater, or else the last or first word."""
    for slot, pattern in _SLOT_NAMES.items():
        if found := [at for at, part in enumerate(parts) if re.fullmatch(pattern, part)]:
            return slot, found[0]
    after_word = [at for at in range(1, len(parts)) if _SLOT_WORD.fullmatch(parts[at - 1])]
    for at in after_word:
        if parts[at] in ("a", "b", "c"):
            return str(" abc".index(parts[at])), at
    for at in [*after_word, len(parts) - 1, 0] if len(parts) > 1 else []:
        if parts[at].isdecimal() and len(parts[at]) < 9:
            return str(int(parts[at])), at
    return "", None


def _as_written(trait: list[str], name: str) -> str:
    found = re.search(r"[\W_]*".join(map(re.escape, trait)), name, re.IGNORECASE)
    return found[0] if found else " ".join(trait)


def crossed_names(names: list[str]) -> list[tuple[str, str]]:
    """The two halves of each name, if every first half occurs with every second half."""
    for pattern in (r"(.+?) / (.+)", r"(.+?)(?: - |: | \[)(.+?)\]?", r"(.+?)[ _.:-]+(.+)", r"(.+)[ _.:-]+(.+?)"):
        pairs = [(match[1], match[2]) for name in names if (match := re.fullmatch(pattern, name))]
        firsts, seconds = ({pair[side] for pair in pairs} for side in (0, 1))
        if min(len(firsts), len(seconds)) > 1 and len(firsts) * len(seconds) == len(set(pairs)) == len(names):
            return pairs
    return []
