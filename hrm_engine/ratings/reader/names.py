"""What a column's name suggests: its role, and for rater and score slots its slot and trait."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

ROLES = (
    "examinee",
    "item",
    "rater",
    "score",
    "read",
    "rater_type",
    "time",
    "team",
    "group",
    "true_score",
    "attempt",
    "code",
    "ignore",
)

_RATER = "rater|reader|scorer|marker|judge|grader|annotator|assessor|examiner|evaluator|reviewer|coder|worker"
_SCORE = "score|rating|mark|points|grade"
# Whole names, without spaces or a word such as "id". Where several columns fit a role, the earlier pattern wins.
_NAMES = {
    "examinee": (
        "examinee",
        "student|stud|candidate|cand|pupil|learner|testtaker|person|participant|applicant|ratee|writer",
        "pid|sid|ssid|response|paper|script|essay|submission|sample|document|doc|text|case|subject|portfolio",
        "id|name|firstname|lastname|surname",
    ),
    "item": ("item", "trait|criterion|criteria|dimension|domain|aspect", "prompt|task|question|essayset"),
    "rater": ("rater", _RATER, "scoredby|ratedby|markedby|gradedby|rid", "teacher|trainee|yourname|user|observer"),
    "score": ("score", f"(rater|human|given|raw|holistic|item|trait|essay)?({_SCORE})s?", "value|level|band|label"),
    "read": ("read|(read|reading|score|rating)(type|kind|order|sequence)|(type|kind)ofread",),
    "rater_type": (f"({_RATER})(type|kind)|(type|kind)ofrater",),
    "time": (
        "time",
        "timestamp|datetime|(scored|rated|marked|created|submitted)(at|on|date|time)|(scor(e|ing)|rating|read)(date|time)",
        "date|datescored",
        "day|scoringday|week|session|period|timepoint|occasion",
    ),
    "team": (f"(({_RATER})s?|scoring)?team|({_RATER})group|teamlead(er)?|table",),
    "group": ("group|subgroup|(examinee|student)group", "gender|sex|ethnicity|race|ell|cohort|school|class|country"),
    "true_score": (
        f"(true|validity|expert|gold|master|reference|target|key|anchor|correct)({_SCORE})|truth|true|gold|(answer)?key",
    ),
    "attempt": ("attempt|try",),
    "code": ("(condition|cond|nonscore|nonscorable)code|cc",),
}
DOUBTFUL_RANK = 9  # from the fourth pattern on
_ID_WORDS = {"id", "ids", "no", "nr", "num", "number", "code", "name", "identifier"}
_NO_SCORE = re.compile(
    r"\b(total|tot|sum|mean|avg|average|median|sd|composite|trust|confidence|weight|duration|seconds?|secs|minutes|age"
    r"|year|count|wordcount|words|length|percent|pct|percentile|rank|row|index|unnamed|flag|flagged|comments?|notes?"
    r"|remarks?|batch|version|(max|min)(imum| \w+)|diff|difference|discrepancy|agreement|theta|gender|sex"
    r"|ethnicity|school|grade level)\b"
)
_TRAIT = re.compile(
    r"\b(style|org|organi[sz]ation|conv|conventions?|content|ideas|voice|fluency|grammar|vocabulary|mechanics|coherence"
    r"|cohesion|syntax|evidence|elaboration|development|structure|accuracy|holistic|trait|item|criterion|domain|essay"
    r"|task|prompt|question|[kq] \d+)\b"
)
_TASK = re.compile(r"\b(type|kind|form|genre|mode|topic|test|part|section|assignment|system|round|wave|year)\b")
PER_SLOT = ("rater", "rater_type", "time", "team", "code")  # roles of which each slot may have its own column
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_SLOT_WORD = re.compile(f"{_RATER}|{_SCORE}|read|human|sc|[rhs]")
_OWN_SLOTS = {
    "final": "final|resolved|consensus|reported",
    "backread": "backread|behind",
    "3": "resolution|resolver|adjudicator|adjudicated|adjudication",
    "engine": "engine|machine|auto|automated|ai|aes|llm|system",
}


def words(name: str) -> list[str]:
    """Lower-case words and numbers, however the name joins them: RaterID2 is rater, id, 2."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)).lower()
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)(?![a-z])", "", name))


@lru_cache(maxsize=4096)
def ranked_role(name: str) -> tuple[str, int] | None:
    """The role that a whole name stands for, and its rank among the names for that role, 0 being the surest."""
    parts = words(re.sub(r"(?<=\S)\s*[(\[].*[)\]]$", "", name[:100]))
    bare = "".join(part for part in parts if part not in _ID_WORDS)
    for text in ("".join(parts), bare, re.sub(r"^id|(id|name|number|code)$", "", bare)):
        for role, patterns in _NAMES.items():
            for rank, pattern in enumerate(patterns):
                if re.fullmatch(pattern, text):
                    return role, 3 * rank + (2 if "name" in parts else 0 if "id" in parts else 1)
    return None


def plain_role(name: str) -> str | None:
    found = ranked_role(name)
    return found[0] if found else None


def names_an_id(name: str) -> bool:
    return bool(_ID_WORDS & set(words(name)))


def names_no_score(name: str) -> bool:
    return bool(_NO_SCORE.search(" ".join(words(name)).replace("second ", ""))) or name.startswith("(column ")


def names_a_trait(name: str) -> bool:
    return bool(_TRAIT.search(" ".join(words(name))))


def names_a_task(name: str) -> bool:
    return bool(_TASK.search(" ".join(words(name)))) or plain_role(name) in ("item", "examinee", "group")


def names_a_rater(name: str) -> bool:
    return bool(re.fullmatch(rf"({_RATER}|r) ?(\d+|[a-z])", " ".join(words(name))))


@dataclass(frozen=True)
class SlotName:
    """style_score2 is slot "2" of the trait "style". `role` is what its other words say it holds."""

    slot: str = ""  # a number, "final", "backread" or "engine"
    trait: str = ""
    role: str | None = None


@lru_cache(maxsize=4096)
def slot_name(name: str) -> SlotName:
    parts = [_ORDINALS.get(part, part) for part in words(name)]
    slot, at = _slot(parts)
    others = [part for place, part in enumerate(parts) if place != at]
    role = plain_role(" ".join(others))
    if role in PER_SLOT and role != "rater":
        return SlotName(slot, "", role)
    trait = [part for part in others if not _SLOT_WORD.fullmatch(part) and part not in _ID_WORDS]
    scored = any(re.fullmatch(f"{_SCORE}|sc?", part) for part in others)
    rated = any(re.fullmatch(f"{_RATER}|r|resolver|adjudicator", part) or part in _ID_WORDS for part in parts)
    return SlotName(slot, _as_written(trait, name), "score" if scored else "rater" if rated else None)


def _slot(parts: list[str]) -> tuple[str, int | None]:
    """The slot, and which word gives it: a number after a word such as rater, or else the last or first word."""
    for slot, pattern in _OWN_SLOTS.items():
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
