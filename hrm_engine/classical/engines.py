"""Scoring engines and language models against human raters, by subgroup, and against each other."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from hrm_engine.classical.formulas import statistics
from hrm_engine.classical.reads import ItemReads, each_item, stack
from hrm_engine.classical.strays import KINDS, engine_strays, with_strays
from hrm_engine.classical.summary import margin, summarise
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

Estimate = tuple[float, np.ndarray]  # a value, and each response's influence on it
PAIRED = ("qwk", "r", "exact", "smd", "prmse")
_DIFFERENCE_COLUMNS = ["item", "rater", "other", "n", "statistic", "difference", "difference_low", "difference_high"]
_SUBGROUP_COLUMNS = ["item", "rater", "subgroup", "n", "smd", "smd_low", "smd_high", "gap", "qwk", "exact", "status"]


def engine_table(ratings: Ratings, settings: Settings | None = None) -> pd.DataFrame:
    """A row per item and engine: its agreement with the human reads over all its scores, PRMSE, and a `verdict`.

    That is "fails" if a threshold is `missed`, "cannot be judged" if the evidence for one is lacking (`unchecked` says
    why), and otherwise "passes". The `human_` columns are the humans' agreement with each other on the engine's
    responses. A `_drop` is that less the engine's agreement on the very same responses. `off_scale` counts the scores
    from off the scale, which are taken as given; `unusable` and `coded` count its other answers that are no score.
    """
    settings, strays = settings or ratings.settings, engine_strays(ratings)
    ratings, rows = with_strays(ratings, strays), []
    subgroups = _subgroups(ratings, settings)
    for reads in each_item(ratings):
        left = strays[strays["item"] == reads.item]
        engines = {name: np.zeros_like(reads.human) for name in left["rater"].unique()} | _engines(reads)
        for name, mine in sorted(engines.items()):
            row = {"item": reads.item, "rater": name} | summarise(reads.pairs(mine)).iloc[0].to_dict()
            row |= _with_interval("prmse", _prmse(reads, mine)) | _beside_humans(reads, mine)
            row |= {kind: int((left.loc[left["rater"] == name, "kind"] == kind).sum()) for kind in KINDS}
            own = subgroups[(subgroups["item"] == reads.item) & (subgroups["rater"] == name)]
            rows.append(row | _verdict(row, own, settings))
    return pd.DataFrame(rows, columns=None if rows else ["item", "rater", "n", "verdict"])


def engine_subgroups(ratings: Ratings, settings: Settings | None = None) -> pd.DataFrame:
    """A row per item, engine and subgroup of examinees. `status` is "flagged", "ok" or "too_few"."""
    return _subgroups(with_strays(ratings, engine_strays(ratings)), settings or ratings.settings)


def _subgroups(ratings: Ratings, settings: Settings) -> pd.DataFrame:
    names, tables = ratings.labels("group"), [pd.DataFrame(columns=_SUBGROUP_COLUMNS)]
    for reads in each_item(ratings) if len(names) else ():
        # The engine's rows may come from a file without subgroups.
        starts = np.flatnonzero(np.diff(reads.response, prepend=-1))
        subgroup = np.maximum.reduceat(reads.codes("group"), starts)[reads.response]
        for name, mine in _engines(reads).items():
            table = summarise(reads.pairs(mine & (subgroup >= 0), "second", subgroup, len(names)))
            tests = [table["n"] < settings.subgroup_size, table["smd"].abs() > settings.subgroup_smd]
            status = np.select(tests, ["too_few", "flagged"], "ok")
            tables.append(table.assign(item=reads.item, rater=name, subgroup=names, status=status)[table["n"] > 0])
    return stack(tables, [])[_SUBGROUP_COLUMNS]


def engine_differences(ratings: Ratings) -> pd.DataFrame:
    """A row per item, pair of engines and statistic: `rater` less `other`, on the responses that both scored."""
    rows = []
    for reads in each_item(with_strays(ratings, engine_strays(ratings))):
        engines, known = _engines(reads), dict[tuple[str, bytes], dict[str, Estimate]]()
        for pair in combinations(engines, 2):
            common = (reads.per_response(engines[pair[0]] | engines[pair[1]]) == 2)[reads.response]
            keys = [(name, np.packbits(common).tobytes()) for name in pair]
            for key in set(keys) - set(known):
                mine = engines[key[0]] & common
                known[key] = _estimates(reads, mine) | {"prmse": _prmse(reads, mine)}
            first, second = (known[key] for key in keys)
            ids = {"item": reads.item, "rater": pair[0], "other": pair[1], "n": len(first["qwk"][1])}
            rows += [
                ids | {"statistic": name} | _with_interval("difference", _less(first[name], second[name]))
                for name in PAIRED
            ]
    return pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)


def _engines(reads: ItemReads) -> dict[str, np.ndarray]:
    """Each engine's reads of responses that a person read too."""
    scored = reads.blind & ~reads.human
    checked = scored & (reads.per_response(reads.human) > 0)[reads.response]
    names = reads.ratings.labels("rater")
    codes = sorted(np.unique(reads.rater[scored]), key=names.__getitem__)
    return {names[code]: checked & (reads.rater == code) for code in codes}


def _estimates(reads: ItemReads, focal: np.ndarray) -> dict[str, Estimate]:
    pairs = reads.pairs(focal)
    found = statistics(pairs)
    return {name: (float(statistic.value[0]), pairs.by_case(statistic.influence)) for name, statistic in found.items()}


def _prmse(reads: ItemReads, mine: np.ndarray) -> Estimate:
    score = reads.column("score")
    readers, total, squares = (
        reads.per_response(reads.human, score**power)[reads.response[mine]] for power in range(3)
    )
    return prmse(readers, total, squares, score[mine])


def _beside_humans(reads: ItemReads, mine: np.ndarray) -> dict[str, float]:
    both = ((reads.per_response(reads.human) > 1) & (reads.per_response(mine) > 0))[reads.response]
    humans, engine = _estimates(reads, reads.human & both), _estimates(reads, mine & both)
    row: dict[str, float] = {"human_n": len(humans["qwk"][1])}
    row |= {f"human_{name}": humans[name][0] for name in ("kappa", "qwk", "r", "exact", "adjacent", "nonadjacent")}
    for name in ("qwk", "r", "exact"):
        row |= _with_interval(f"{name}_drop", _less(humans[name], engine[name]))
    return row


def _less(first: Estimate, second: Estimate) -> Estimate:
    return first[0] - second[0], first[1] - second[1]


def _with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    value, influence = estimate
    reach = float(margin(np.array(influence @ influence), np.array(len(influence))))
    return {name: value, f"{name}_low": value - reach, f"{name}_high": value + reach}


def _verdict(row: dict[str, float], subgroups: pd.DataFrame, settings: Settings) -> dict[str, str]:
    """On fewer than `engine_size` responses nothing is met, and a limit is missed only by the whole interval."""
    floor, drop, smd, least = settings.engine_agreement, settings.engine_drop, settings.engine_smd, settings.engine_size
    checks: list[tuple[str, Callable[[float], bool], str]] = [
        ("qwk", lambda value: value < floor, f"QWK under {floor:.2f}"),
        ("r", lambda value: value < floor, f"r under {floor:.2f}"),
        ("smd", lambda value: value > smd, f"SMD past {smd:.2f}"),
        ("smd", lambda value: value < -smd, f"SMD past {smd:.2f}"),
        ("qwk_drop", lambda value: value >= drop, f"QWK {drop:.2f} or more under the humans'"),
        ("r_drop", lambda value: value >= drop, f"r {drop:.2f} or more under the humans'"),
    ]
    if (exact := settings.engine_exact_drop) is not None:
        words = f"exact agreement {exact:.2f} or more under the humans'"
        checks.append(("exact_drop", lambda value: value >= exact, words))

    def telling(name: str) -> list[float]:
        enough = row["human_n" if name.endswith("_drop") else "n"] >= least
        return [row[name]] if enough else [row[f"{name}_low"], row[f"{name}_high"]]

    missed = [words for name, past, words in checks if all(map(past, telling(name)))]
    flagged, small = (subgroups.loc[subgroups["status"] == status, "subgroup"] for status in ("flagged", "too_few"))
    missed += [f"SMD past {settings.subgroup_smd:.2f} in subgroup {', '.join(flagged)}"] if len(flagged) else []
    n, twice = int(row["n"]), int(row["human_n"])
    lacking = {
        f"people also scored only {n:,} of its responses, and {least:,} are needed": n < least,
        f"two people read only {twice:,} of its responses, and {least:,} are needed": twice < least <= n,
        "the scores vary too little to measure agreement": twice >= least
        and any(np.isnan(row[name]) for name, _, _ in checks),
        f"it gave no usable score to {counted(int(row['unusable']), 'response')}": row["unusable"] > 0,
        f"subgroup {quoted(small)} has fewer than {settings.subgroup_size:,} responses": len(small) and n >= least,
    }
    unchecked = [words for words, holds in lacking.items() if holds]
    verdict = "fails" if missed else "cannot be judged" if unchecked else "passes"
    return {"verdict": verdict, "missed": "; ".join(missed), "unchecked": "; ".join(unchecked)}


def prmse(readers: np.ndarray, total: np.ndarray, squares: np.ndarray, engine: np.ndarray) -> tuple[float, np.ndarray]:
    """PRMSE, and each response's jackknife influence on it; NaN unless some responses have two human scores.

    PRMSE is the share of the variance in true scores, the mean that many human raters would give, that an engine
    explains. The estimators are those of ETS's RSMTool.
    Each array has an entry per response: its human scores' count, sum and sum of squares, and the engine's own score.
    """
    between = total**2 / readers
    parts = np.array(
        [readers**0, readers, readers**2, total, between, squares - between, readers * (total / readers - engine) ** 2]
    )
    whole = parts.sum(axis=1, keepdims=True)
    without = _from_sums(whole - parts)
    return float(_from_sums(whole)[0]), (len(readers) - 1) * (without.sum() / max(len(readers), 1) - without)


def _from_sums(sums: np.ndarray) -> np.ndarray:
    responses, reads, reads_squared, total, between, within, missed = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        error = within / np.where(reads > responses, reads - responses, np.nan)
        true_variance = (between - total**2 / reads - (responses - 1) * error) / (reads - reads_squared / reads)
        usable = (true_variance > 1e-9) & (responses > 1)
        return 1 - (missed - responses * error) / reads / np.where(usable, true_variance, np.nan)


def has_engines(ratings: Ratings) -> bool:
    """An engine counts even where every score of its is off the scale, and so among the ratings left out."""
    left_out = ratings.excluded
    named = (left_out["rater_type"] == "engine") | left_out["rater"].isin(ratings.settings.engines)
    return bool(ratings.table["engine"].any() or named.any())
