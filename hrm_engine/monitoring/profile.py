"""Raters one at a time: their scores, each boundary, their co-readers' lean, and the papers to go over.

A rater will argue with these, so whatever is said of their work is counted from it. Each function gives the rows of one
rater, or with `rater=None` of everyone. Comparisons stay within a rater's group.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from hrm_engine.arithmetic import among, ranked
from hrm_engine.classical.pairs import one_hot
from hrm_engine.classical.reads import ItemReads, each_item
from hrm_engine.monitoring.evidence import PanelComparison
from hrm_engine.monitoring.review import Review
from hrm_engine.monitoring.standing import standing
from hrm_engine.ratings.remembered import remembered

WORTH_SAYING = 0.1  # more responses crossing a boundary than between colleagues
LUCK = 0.01  # of crossing so often by chance; a sheet shows about ten boundaries
FEWEST = 5  # responses of which a share is quoted
PARTNERS_WORTH_SAYING = 0.1  # of a step of the scale

VERDICTS = {
    "lenient": "More generous",
    "severe": "Stricter",
    "blurred": "Unsteady",
    "unclear": "Not yet clear",
    "ok": "In line",
}
_KEYS = ["item", "rater"]
_AIM = ["effect", "direction", "boundary", "subgroup"]  # the columns of a flag that choose its papers


@remembered
def score_table(review: Review, rater: str | None = None) -> pd.DataFrame:
    """item, rater, score, n, share, and `typical`: the share that the typical rater would give on the same work."""
    tables = []
    for panel, units in _panels(review, rater):
        given = panel.raters.panel.reads.frequencies[units]
        usual = np.where(panel.has_leniency[units, None], panel.usual[units], np.nan)
        columns = {"score": panel.item.scale.labels, "n": given, "share": given / given.sum(axis=1, keepdims=True)}
        tables.append(_rows(panel, units, columns | {"typical": usual}))
    return _stack(review, tables, ["score", "n", "share", "typical"])


@remembered
def boundary_table(review: Review, rater: str | None = None) -> pd.DataFrame:
    """item, rater, boundary ("2 | 3"), verdict (a key of VERDICTS), n, rate, usual, text.

    Of the `n` responses that others put just on one side of the boundary, `rate` is the share that this rater put on
    the other, in the direction where they stand out more. Colleagues disagree too: `usual` is their share. A lean is
    named only where the model, which allows for who the others were, finds it too. An imprecise rater crosses more
    boundaries wherever they put them, which is no lean.
    """
    criteria = review.criteria.assign(
        below=review.criteria["relative_high"] < review.criteria["typical"],
        above=review.criteria["relative_low"] > review.criteria["typical"],
    )
    tables = [_crossings(reads, own) for reads, own in _items(review, rater)]
    table = pd.concat(tables).merge(criteria[[*_KEYS, "boundary", "below", "above"]])
    table = table[(table["n"] >= FEWEST) & table["usual"].notna() & (rater is None or table["rater"] == rater)]
    excess, crossed = table["rate"] - table["usual"], (table["rate"] * table["n"]).round()
    usual, generous = table["usual"].clip(0.02, 0.98), table["upward"] == (excess > 0)
    luck = np.where(excess > 0, bdtrc(crossed - 1, table["n"], usual), bdtr(crossed, table["n"], usual))
    leaning = np.where(generous, table["below"], table["above"])
    imprecise = review.flags.loc[review.flags["effect"] == "low_precision", _KEYS]
    verdicts = {
        "ok": (excess.abs() <= WORTH_SAYING) | ((excess < 0) & ~leaning),  # to cross less often can be precision
        "blurred": (excess > 0) & among(table, imprecise),
        "unclear": (luck > LUCK) | ~leaning,
        "lenient": generous,
    }
    scales = review.fit.ratings.scales
    names = {item: [" | ".join(pair) for pair in pairwise(scale.labels)] for item, scale in scales.items()}
    rows = list(table.itertuples())
    table = table.assign(
        boundary=pd.array([names[row.item][row.boundary - 1] for row in rows], "str"),
        verdict=np.select(list(verdicts.values()), list(verdicts), "severe"),
        text=pd.array([_sentence(scales[row.item].labels, row) for row in rows], "str"),
    )
    return table[[*_KEYS, "boundary", "verdict", "n", "rate", "usual", "text"]].reset_index(drop=True)


def _crossings(reads: ItemReads, raters: pd.DataFrame) -> pd.DataFrame:
    size, unit = len(reads.scale), _units(reads, raters)
    others = np.where(reads.validity, reads.column("true_level"), _mean_of_others(reads, reads.level))
    # Where the others are evenly split, the response is on neither side.
    at = np.flatnonzero((unit >= 0) & (reads.blind | reads.validity) & (np.abs(others - others.round()) < 0.499))
    shape = (len(raters), size, size)  # rater, their level, the others' level
    cell = np.ravel_multi_index((unit[at], reads.level[at], others[at].round().astype(int)), shape)
    own = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    people = own * ~raters["engine"].to_numpy()[:, None, None]
    group = one_hot(raters["group"].to_numpy(), raters["group"].max() + 1)
    colleagues = (group @ (group.T @ people.reshape(len(raters), -1))).reshape(own.shape) - people
    (n, rate), (_, usual) = _crossed(own), _crossed(colleagues)
    standing_out = np.nan_to_num(np.abs(rate - usual) * np.sqrt(n))
    upward = np.where((n >= FEWEST).all(axis=0), standing_out[0] >= standing_out[1], n[0] >= n[1])
    columns = {
        "item": reads.item,
        "rater": raters["rater"].to_numpy()[:, None],
        "boundary": np.arange(1, size),
        "upward": upward,
        **{name: np.where(upward, *both) for name, both in {"n": n, "rate": rate, "usual": usual}.items()},
    }
    return pd.DataFrame({name: np.broadcast_to(values, upward.shape).ravel() for name, values in columns.items()})


def _crossed(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The responses that others put just below and just above each boundary, and the share that went across."""
    total, above, below = pairs.sum(axis=1), np.tril(pairs, -1).sum(axis=1), np.triu(pairs, 1).sum(axis=1)
    n = np.stack([total[:, :-1], total[:, 1:]])
    return n, np.stack([above[:, :-1], below[:, 1:]]) / np.where(n > 0, n, np.nan)


def _sentence(labels: tuple[str, ...], row: Any) -> str:
    way, others = ("higher", row.boundary - 1) if row.upward else ("lower", row.boundary)
    return (
        f"Went {way} on {row.rate * row.n:,.0f} of the {row.n:,} responses that others put at {labels[others]}: "
        f"{row.rate:.0%}, where {row.usual:.0%} is usual."
    )


def standings(review: Review) -> pd.DataFrame:
    """`standing`, with the columns of `partner_leans`."""
    return standing(review).merge(partner_leans(review), "left", _KEYS).fillna({"partner_note": ""})


def partner_leans(review: Review) -> pd.DataFrame:
    """item, rater, `partners`: the mean leniency of the rater's co-readers, and `partner_note` where it matters."""
    tables = []
    for reads, raters in _items(review, None):
        unit = _units(reads, raters)
        paired = reads.blind & (unit >= 0)
        lean = pd.Series(_mean_of_others(reads, _leniency(reads, raters))[paired]).groupby(unit[paired]).mean()
        own = raters[[*_KEYS, "leniency"]].reset_index(drop=True).assign(partners=lean)
        matters = (own["partners"].abs() >= PARTNERS_WORTH_SAYING * _step(reads)) & own["leniency"].notna()
        notes = {row.Index: _partner_note(row.partners, row.leniency) for row in own[matters].itertuples()}
        tables.append(own.drop(columns="leniency").assign(partner_note=[notes.get(at, "") for at in own.index]))
    return pd.concat(tables, ignore_index=True)


def _partner_note(partners: float, leniency: float) -> str:
    return (
        f"Those co-readers themselves score {abs(partners):.2f} points {'high' if partners > 0 else 'low'}. The "
        f"verdict allows for that: against the typical rater the gap is {leniency:+z.2f}.".replace("is -", "is −")
    )


@remembered
def backreading(review: Review, rater: str | None = None, most: int = 10) -> pd.DataFrame:
    """For each rater and item, the `most` papers to go over: those that show their flag, or else their widest misses.

    Columns: rater, item, effect ("" with no flag on the item), examinee, score, and `others`: the mean of the other
    people's reads, or the true score. A paper must show the effect both as the scores stand and with the others' own
    leniency taken out. Those across the flag's boundary come first; for drift, the latest. None has been backread.
    """
    leading = review.concerns[["rater", "effect"]].merge(review.flags).drop_duplicates(_KEYS)
    tables = []
    for reads, raters in _items(review, rater):
        wanted = raters.merge(leading.reindex(columns=[*_KEYS, *_AIM]), "left").fillna({"effect": "", "direction": ""})
        papers = _misses(reads, wanted, most)
        tables.append(papers[papers["rater"] == rater] if rater else papers)
    return pd.concat(one.sort_values("rater", kind="stable") for one in tables).reset_index(drop=True)


def _misses(reads: ItemReads, wanted: pd.DataFrame, most: int) -> pd.DataFrame:
    unit, score, truth = _units(reads, wanted), reads.column("score"), reads.column("true_score")
    others = np.where(reads.validity, truth, _mean_of_others(reads, score))
    fair = np.where(reads.validity, truth, others - _mean_of_others(reads, _leniency(reads, wanted)))
    backread = reads.per_response(reads.kind("backread"))[reads.response] > 0
    usable = (reads.blind | reads.once_each(reads.validity, last=True)) & (unit >= 0) & ~backread
    at = np.flatnonzero(usable & (np.abs(score - others) >= _step(reads) / 2) & ((score - others) * (score - fair) > 0))
    unit, score, others, examinee = unit[at], score[at], others[at], reads.codes("examinee")[at]
    middle, subgroup = reads.points[[0, -1]].mean(), wanted["subgroup"].fillna("").to_numpy(object)
    inward = np.abs(others - middle) - np.abs(score - middle)
    way = {"high": score - others, "low": others - score, "inward": inward, "outward": -inward}
    shows = np.select([(wanted["direction"] == name).to_numpy()[unit] for name in way], list(way.values()), 1) > 0
    if any(subgroup):
        shows &= (subgroup == "")[unit] | (subgroup[unit] == reads.column("group")[at])
    line = np.interp(wanted["boundary"].to_numpy(float) - 0.5, np.arange(len(reads.scale)), reads.points)[unit]
    latest = pd.factorize(reads.column("time")[at], sort=True)[0] * (wanted["effect"] == "drift").to_numpy()[unit]
    size = np.minimum(np.abs(score - others), np.abs(score - fair[at])).round(6)
    order = ranked(-latest, ~((score - line) * (others - line) < 0), -size, codes=examinee)
    order = order[shows[order]]
    order = order[pd.Series(order).groupby(unit[order]).cumcount() < most]
    papers = wanted[["rater", "item", "effect"]].iloc[unit[order]]
    names = reads.ratings.labels("examinee").take(examinee[order])
    return papers.assign(examinee=names.array, score=score[order], others=others[order])


def _items(review: Review, rater: str | None) -> Iterator[tuple[ItemReads, pd.DataFrame]]:
    """The reads of each item that the rater scored, with all its rows of `review.raters`."""
    rows = dict(list(review.raters.groupby("item")))
    for reads in each_item(review.fit.ratings):
        if reads.item in rows and (rater is None or (rows[reads.item]["rater"] == rater).any()):
            yield reads, rows[reads.item]


def _units(reads: ItemReads, raters: pd.DataFrame) -> np.ndarray:
    """Each read's row in `raters`, or -1."""
    return pd.Index(raters["rater"]).get_indexer(reads.ratings.labels("rater"))[reads.rater]


def _leniency(reads: ItemReads, raters: pd.DataFrame) -> np.ndarray:
    return raters["leniency"].fillna(0).to_numpy()[_units(reads, raters)]


def _step(reads: ItemReads) -> float:
    return float(np.diff(reads.points).mean()) if len(reads.points) > 1 else 1.0


def _mean_of_others(reads: ItemReads, values: np.ndarray) -> np.ndarray:
    """For each read, the mean of `values` over the other people's reads of the response; NaN if there are none."""
    others = reads.per_response(reads.human)[reads.response] - reads.human
    total = reads.per_response(reads.human, values)[reads.response] - np.where(reads.human, values, 0)
    return total / np.where(others > 0, others, np.nan)


def _panels(review: Review, rater: str | None) -> Iterator[tuple[PanelComparison, np.ndarray]]:
    code = review.fit.ratings.labels("rater").get_indexer([rater])[0]
    for panel in review.panels:
        raters = panel.raters.panel.units["rater"].to_numpy()
        units = np.arange(len(raters)) if rater is None else np.flatnonzero(raters == code)
        if len(units):
            yield panel, units


def _rows(panel: PanelComparison, units: np.ndarray, columns: dict[str, object]) -> pd.DataFrame:
    """From arrays with a row per unit, or that all units share."""
    ids = {"item": panel.raters.panel.item, "rater": panel.raters.panel.units["rater"].to_numpy()[units, None]}
    arrays = np.broadcast_arrays(*map(np.asarray, (ids | columns).values()))
    return pd.DataFrame({name: values.ravel() for name, values in zip(ids | columns, arrays, strict=True)})


def _stack(review: Review, tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    empty = pd.DataFrame(columns=["item", "rater", *columns], dtype=float)
    return review.fit.labelled(pd.concat(tables or [empty], ignore_index=True))
