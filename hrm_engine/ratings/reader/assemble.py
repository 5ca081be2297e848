"""From a tidy table of text to `Ratings`: scales, codes, repeats and what is left out."""

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.cells import Text
from hrm_engine.ratings.identity import alike, repeat_reasons
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.papers import key_rows, true_scores, with_key, with_papers
from hrm_engine.ratings.reader.scores import Scores, read_scores
from hrm_engine.ratings.reader.times import time_values
from hrm_engine.ratings.reader.vocabulary import UNNAMED
from hrm_engine.ratings.reasons import SLIPS, TEXT, Reason, mark
from hrm_engine.ratings.record import READS, Ratings
from hrm_engine.ratings.scales import parse_scale
from hrm_engine.settings import Settings
from hrm_engine.wording import counted

TIDY_COLUMNS = (
    *("examinee", "item", "rater", "score", "read", "rater_type", "time", "team", "group", "true_score"),
    *("attempt", "source", "row"),
)
KEY_RATER = "key"


def build_ratings(tidy: pd.DataFrame, settings: Settings | None = None, notes: tuple[str, ...] = ()) -> Ratings:
    """`Ratings` from a table with `TIDY_COLUMNS`. A source further down the table replaces one above it."""
    settings = settings or Settings()
    text = {name: _as_text(tidy, name) for name in TIDY_COLUMNS if name != "row"}
    row = tidy["row"].to_numpy(np.int64)
    keyed = key_rows(text)
    key = {name: column[np.flatnonzero(keyed)] for name, column in text.items()}
    if keyed.any():
        text, row = {name: column[~keyed] for name, column in text.items()}, row[~keyed]
    if not len(row):
        raise InputError("There are no ratings, only a key or empty cells. Give the raters' scores as well.")
    text, unscored = with_key(_named(text, settings), key, settings)
    text, notes = _corrected(with_papers(text), row, settings, notes)
    ids = {name: cells.in_natural_order(text[name]) for name in ("examinee", "item", "rater")}
    limits.check(len(ids["rater"].categories), limits.RATERS, "raters", "Check which column is read as the rater.")
    limits.check(len(ids["item"].categories), limits.ITEMS, "items", "Check which column is read as the item.")
    read, attempt = text["read"].set_categories(READS), cells.in_natural_order(text["attempt"])
    times = time_values(text["time"].categories)
    engine = _engines(text, settings)
    paper, rounded = cells.holds(text["read"], ["validity"]), engine | cells.holds(text["read"], ["final"])
    unusable = _incomplete(text, settings)
    while True:  # a later file's slip replaces nothing, so the repeats are settled again without it
        reasons = unusable.copy()
        order, rating = _sort(ids | {"read": read, "attempt": attempt}, times, text, row, reasons)
        scores, true = _scores(text, unscored, paper, rounded, reasons == Reason.USED, settings)
        if not (reasons == Reason.REPLACED).any():
            break
        if not (slips := (reasons == Reason.USED) & np.isin(scores.reason, SLIPS)).any():
            break
        unusable[slips] = scores.reason[slips]
    reasons = np.where(reasons == Reason.USED, scores.reason, reasons)
    truth = true_scores(text, paper, true, reasons)
    kept = reasons[order] == Reason.USED
    order, rating = order[kept], rating[kept]
    excluded = _excluded(text, row, times, reasons)
    if not len(order):
        found = ", ".join(f"{reason} ({n:,})" for reason, n in excluded["reason"].value_counts().items())
        raise InputError(f"None of the {counted(len(row), 'rating')} can be used: {found}. Check columns and scale.")

    table = pd.DataFrame(
        {name: cells.in_use(column[order]) for name, column in ids.items()}
        | {"score": scores.score[order], "level": scores.level[order], "read": read[order], "engine": engine[order]}
        | {"time": cells.recoded(text["time"][order], times), "latest": np.r_[rating[1:] != rating[:-1], True]}
        | {name: cells.in_natural_order(text[name][order]) for name in ("team", "group", "attempt")}
        | {name: column[order] for name, column in truth.items()}
        | {"source": text["source"][order], "row": row[order]},
        copy=False,
    )
    scales = {item: scores.scales[item] for item in table["item"].cat.categories}
    anonymous = bool(cells.holds(text["rater_type"], [UNNAMED]).any())
    return Ratings(table, scales, excluded, settings, notes, anonymous, unscored)


def _scores(
    text: Text, unscored: pd.DataFrame, paper: np.ndarray, rounded: np.ndarray, used: np.ndarray, settings: Settings
) -> tuple[Scores, Scores]:
    """The scores, and the papers' true scores. The key's whole points show the scale too, though nobody gave them."""
    item, value, size, papers = text["item"], text["score"], len(paper), int(paper.sum())
    if papers:
        true = cells.stack([text["true_score"][paper], cells.encoded(unscored["true_score"])])
        whole = cells.recoded(true, ~(cells.numbers(true.categories) % 1 > 0))
        item, value = cells.stack([item, item[paper], cells.encoded(unscored["item"])]), cells.stack([value, true])
        used = np.r_[used, whole & np.r_[used[paper], np.ones(len(unscored), bool)]]
    both = read_scores(item, value, np.pad(rounded, (0, len(used) - size)), used, settings)
    given, key = (
        Scores(both.score[at], both.level[at], both.reason[at], both.scales)
        for at in np.s_[:size, size : size + papers]
    )
    return given, key


def _corrected(text: Text, row: np.ndarray, settings: Settings, notes: tuple[str, ...]) -> tuple[Text, tuple[str, ...]]:
    """A correction names its rating and the cell as it was, so it holds in the next export and touches nothing else."""
    for fix in settings.corrections:
        was = {
            "examinee": fix.examinee,
            "item": fix.item,
            "rater": settings.merge.get(fix.rater, fix.rater),
            "score": fix.value,
        }
        found = np.all([cells.holds(text[name], [value]) for name, value in was.items()], axis=0)
        text = text | {"score": cells.where(found, cells.constant(fix.score.strip(), len(row)), text["score"])}
        where = f"row {row[found][0]}" if found.any() else "no row, as the file has no such cell"
        change = f"the {fix.item} score of {fix.examinee} by {was['rater']}, from '{fix.value}' to '{fix.score}'"
        notes += (f"Corrected in {where}: {change}.",)
    return text, notes


def _as_text(tidy: pd.DataFrame, name: str) -> pd.Categorical:
    if name not in tidy:  # stored before there was such a column
        return cells.constant("", len(tidy))
    column = tidy[name]
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.hasnans:
        return column.array
    return cells.encoded(column.astype(str).where(column.notna(), ""))


def _named(text: Text, settings: Settings) -> Text:
    """One spelling per item, raters merged as the user says, a key for multiple choice, and sources by arrival."""
    item = cells.translate(text["item"], alike(text["item"]))
    key = cells.constant(KEY_RATER, len(item))
    rater = cells.where(
        cells.holds(item, settings.multiple_choice), key, cells.translate(text["rater"], settings.merge)
    )
    source = text["source"]
    if len(source.categories) > 1:
        codes, arrived = pd.factorize(source.codes)
        source = cells.from_codes(codes, source.categories[arrived])
    return text | {"item": item, "rater": rater, "source": source}


def _incomplete(text: Text, settings: Settings) -> np.ndarray:
    reasons = np.zeros(len(text["score"]), np.int8)
    mark(reasons, ~cells.filled(text["score"]), Reason.NO_SCORE)
    mark(reasons, ~cells.filled(text["examinee"]), Reason.NO_EXAMINEE)
    mark(reasons, ~cells.filled(text["rater"]), Reason.NO_RATER)
    mark(reasons, ~cells.filled(text["item"]), Reason.NO_ITEM)
    mark(reasons, cells.holds(text["rater"], settings.leave_out), Reason.LEFT_OUT)
    return reasons


def _sort(
    ids: Text, times: np.ndarray, text: Text, row: np.ndarray, reasons: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The complete ratings in order, and what identifies each but for its attempt and time. Marks the repeats."""
    rating = cells.combine(ids["item"].codes, ids["examinee"].codes, ids["rater"].codes, ids["read"].codes + 1)
    order = np.flatnonzero(reasons == Reason.USED)
    order = order[np.argsort(rating[order], kind="stable")]  # fastest on runs that are in order
    rating = rating[order]
    same = rating[1:] == rating[:-1]
    if not same.any():
        return order, rating
    again = np.flatnonzero(np.r_[False, same] | np.r_[same, False])
    at = order[again]
    when = pd.factorize(times[text["time"].codes[at]], sort=True)[0]
    key = cells.combine(rating[again], ids["attempt"].codes[at] + 1, when + 1)
    order[again] = at[np.argsort(key)]
    labels = text["score"].categories
    number = cells.numbers(labels)
    value = np.where(np.isnan(number), -1 - labels.str.lower().factorize()[0], pd.factorize(number)[0])
    reasons[at] = repeat_reasons(key, text["source"].codes[at], row[at], value[text["score"].codes[at]])
    return order, rating


def _engines(text: Text, settings: Settings) -> np.ndarray:
    """Raters named or typed as engines, and those whose scores are mostly finer than any human's scale."""
    rater, score = text["rater"], text["score"]
    engine = rater.categories.isin(settings.engines)
    engine[rater.codes[cells.holds(text["rater_type"], ["engine"])]] = True
    number = cells.numbers(score.categories)
    points = [point for scale in settings.scales.values() for point in parse_scale(scale).points]
    fine = (number * 2 % 1 > 0) & ~np.isin(number, points)
    if fine.any():
        given = cells.counts(rater[fine[score.codes] & ~cells.holds(text["read"], ["final"])])
        continuous = (given >= 5) & (given > cells.counts(rater) / 2)
        if (cells.counts(rater)[~continuous] > 0).any():
            engine |= continuous
    return cells.recoded(rater, engine & ~rater.categories.isin(set(settings.people) - set(settings.engines)))


def _excluded(text: Text, row: np.ndarray, times: np.ndarray, reasons: np.ndarray) -> pd.DataFrame:
    at = np.flatnonzero(reasons)
    at = at[np.lexsort((row[at], text["source"].codes[at]))]
    return pd.DataFrame(
        {"source": cells.in_use(text["source"][at]), "row": row[at]}
        | {"reason": cells.in_use(cells.from_codes(reasons[at], TEXT.values()))}
        | {name: cells.in_use(text[name][at]) for name in ("examinee", "item", "rater")}
        | {"value": cells.in_use(text["score"][at]), "time": times[text["time"].codes[at]]}
        | {
            name: cells.in_natural_order(text[name][at])
            for name in ("team", "group", "read", "attempt", "rater_type", "true_score")
        }
    )
