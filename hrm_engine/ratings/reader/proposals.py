"""The likeliest reading of a sheet, and one question if any of it is a guess.

Each step raises an `Ambiguity` where it is in doubt. Following the first answers gives the likeliest reading, and every
other answer on the way gives another, so that the user chooses among whole readings.
"""

from contextlib import suppress
from dataclasses import dataclass

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import names
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice, together
from hrm_engine.ratings.reader.contents import Contents, sheet_contents
from hrm_engine.ratings.reader.ids import settle_ids, wide_layouts
from hrm_engine.ratings.reader.keys import check_key, check_team, join_items
from hrm_engine.ratings.reader.layouts import KEY, Reading, lay_out
from hrm_engine.ratings.reader.names import OWN_SLOTS, hints, slot_name
from hrm_engine.ratings.reader.roles import Roles, answer, known_roles
from hrm_engine.ratings.reader.score_columns import check_namesakes, refuse_nested, settle_scores
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

_MOST_CHOICES = 12


@dataclass(frozen=True, eq=False)
class Proposal:
    sheet: Sheet
    reading: Reading | None  # the likeliest, if there is any
    problem: InputError | None  # what stands in the way of using it

    @property
    def named(self) -> bool:
        """Whether a column's name says that the sheet is about ratings, and is no list of notes or of summaries."""
        return bool({"examinee", "rater"} & set(map(names.role_of, self.sheet.columns)))

    @property
    def nameless(self) -> bool:
        """Whether nothing in the sheet says who scored."""
        return self.reading.unnamed if self.reading else "no column for the rater" in str(self.problem)


def propose(sheet: Sheet, settings: Settings, keyed: bool = False) -> Proposal:
    """`keyed`: the sheet is one of several, so it may be a key or have one beside it."""
    try:
        if not len(sheet):
            raise InputError(f"{quoted([sheet.name])} is empty but for its first row. Export the ratings again.")
        finder = _Finder(sheet, sheet_contents(sheet), keyed)
        reading, doubts = finder.follow(settings)
    except InputError as error:
        return Proposal(sheet, None, error)
    return Proposal(sheet, reading, finder.question(settings, reading, doubts) if doubts else None)


@dataclass(frozen=True, eq=False)
class _Finder:
    sheet: Sheet
    contents: dict[str, Contents]
    keyed: bool

    def follow(self, settings: Settings) -> tuple[Reading, list[Ambiguity]]:
        """The likeliest reading, and the doubts on the way to it, each with the answer taken as its first."""
        try:
            return self.work_out(settings), []
        except Ambiguity as doubt:
            refusals = []
            for at, choice in enumerate(doubt.choices):
                if (settled := doubt.settle(settings, choice)) != settings:
                    try:
                        reading, later = self.follow(settled)
                        return reading, [Ambiguity(doubt.question, doubt.choices[at:]), *later]
                    except InputError as error:
                        refusals.append(error)
            fix = f"Its columns are {quoted(self.sheet.columns, 12)}. Add what is missing, or give each column's role."
            causes = (error for error in refusals if not isinstance(error, _NoReading))
            raise next(causes, _NoReading(f"{doubt.question} {fix}")) from None

    def question(self, settings: Settings, reading: Reading, doubts: list[Ambiguity]) -> Ambiguity:
        taken = [doubt.choices[0] for doubt in doubts]
        choices = [_whole(reading, taken)]
        for at, doubt in enumerate(doubts):
            for other in doubt.choices[1:]:
                answers = [*taken[:at], other]
                with suppress(InputError):
                    both = Choice("", together(*(each.changes for each in answers)))
                    found = self.follow(doubt.settle(settings, both))[0]
                    if found.layout in ("rows", "traits") or found.strands[1:]:
                        choices.append(_whole(found, answers))
        distinct = {choice.label: choice for choice in reversed(choices)}
        choices = [choice for choice in choices if distinct[choice.label] is choice][:_MOST_CHOICES]
        asked = "Which of these is right?" if len(choices) > 1 else "Is this right?"
        return Ambiguity(" ".join([*(doubt.question for doubt in doubts[:3]), asked]), choices)

    def work_out(self, settings: Settings) -> Reading:
        roles = known_roles(self.sheet, self.contents, settings, self.keyed)
        if _is_key(roles, self.keyed and (settings.files == KEY or names.names_a_key(self.sheet.title))):
            return lay_out(roles, KEY)
        if not roles.of("rater") and not roles.of("score"):
            refuse_nested(roles, roles.open())
        join_items(roles)
        kind = settle_ids(roles, settings)
        settle_scores(roles, kind, settings)
        check_namesakes(roles)
        layout = _layout(roles, kind, settings.layout)
        check_team(roles)
        check_key(roles)
        reading, by_key = lay_out(roles, layout), set(roles.of("score")) <= set(settings.multiple_choice)
        if reading.unnamed and not (settings.files == "raters" or by_key or roles.repeats("examinee", "item")):
            name = quoted([self.sheet.name])
            raise Ambiguity(f"{name} has no column for the rater, and no response has two scores.", [])
        return reading


class _NoReading(InputError):
    """A doubt that no answer settles."""


def _whole(reading: Reading, answers: list[Choice]) -> Choice:
    label = "; ".join([reading.sentence, *(each.label for each in answers if each.label)])
    return Choice(label, together(*(each.changes for each in answers)))


def _is_key(roles: Roles, said: bool) -> bool:
    """Whether the sheet gives papers' true scores and nobody's ratings. `said`: its name or a setting says so."""
    rest = [name for name in roles.open() if not names.names_no_score(name)]
    numbers = [name for name in rest if roles.contents[name].marks]
    if roles.of("rater") or roles.of("score") or not roles.of("examinee") or (numbers and roles.of("true_score")):
        return False
    if said or all(map(names.keyed_trait, numbers)):
        roles.given |= dict.fromkeys(numbers, ("true_score",))
    return bool(roles.of("true_score")) and sum(bool(roles.contents[name].words) for name in rest) < 2


def _layout(roles: Roles, kind: str, stated: str) -> str:
    """The layout in full, where the names of the score columns stand for `kind`."""
    scores = [name for name in roles.of("score") if slot_name(name).slot not in OWN_SLOTS] or roles.of("score")
    if kind == "traits":
        own = names.role_of(scores[0]) != "score" and hints(scores[0], "trait") and not roles.of("item")
        named = scores[1:] or own or (stated == kind and roles.of("rater"))
        return "traits" if named and stated != "rows" else "rows"
    if kind == "slots" or kind[:-1] in stated:
        return kind if kind == "slots" else stated
    layouts = wide_layouts(roles, scores, kind[:-1])
    if layouts[1:]:
        doubt = "may each be always one person, or whoever read" if "slots" in layouts else "have names of two parts"
        raise Ambiguity(f"The columns {quoted(scores, 4)} {doubt}.", [answer({}, layout=layout) for layout in layouts])
    return layouts[0]
