"""People, not cells: each rater's concerns over all their items, and whom a leader should see first."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.monitoring.advice import CERTAINTY, HEADLINES, STATE_HEADLINES, leaned
from hrm_engine.monitoring.constants import EVIDENCE_NEEDED

PRIORITIES = ("act", "watch", "too_few", "ok")  # most urgent first
KEYS = ["rater", "effect"]
TEXTS = ["direction", "scores", "subgroup", "state", "seen", "action", "caveat"]
CAUSES = ("drift", "subgroup_bias")  # these lead, since a lean may be no more than their average


class Counts(NamedTuple):
    """What every page, report and command says of the pool. The four priorities add up to `raters`."""

    raters: int  # people and engines
    engines: int
    act: int
    watch: int
    too_few: int
    ok: int
    findings: int  # each said once, without the notes on method


def concern_table(flags: pd.DataFrame, raters: pd.DataFrame) -> pd.DataFrame:
    """A row per rater and effect, each rater's leading one first.

    `points` is the mean over the `items` that show it, and `changed` their sum, out of all the rater's `n` scores.
    The words are those of the `item` where it changes the most.
    """
    flags = flags.assign(changed=flags["share"] * flags["n"], moved=flags["points"] * flags["n"])
    largest = flags.sort_values(["priority", "changed"], ascending=[True, False], kind="stable").drop_duplicates(KEYS)
    sums = {"item": "size", "n": "sum", "changed": "sum", "moved": "sum", "probability": "max"}
    table = flags.groupby(KEYS).agg(sums).rename(columns={"item": "item_count"})
    table = table.assign(items=joined(flags, KEYS, "item"), points=table.pop("moved") / table["n"])
    table = table.join(
        largest.set_index(KEYS)[["priority", "item", "boundary", "given", "usual", *TEXTS]]
    ).reset_index()
    table["n"] = table["rater"].map(raters.groupby("rater")["n"].sum())
    table["seen"] = pd.array([_seen(row) for row in table.itertuples()], "str")
    sure = [table["probability"].round(2) >= least for least in CERTAINTY]
    table["certainty"] = np.select(sure, list(CERTAINTY.values()), "")
    table.insert(2, "headline", table["state"].map(STATE_HEADLINES).fillna(table["effect"].map(HEADLINES)).astype(str))
    order = np.lexsort(
        (-table["changed"], ~table["effect"].isin(CAUSES), table["state"] != "", table["priority"] != "act")
    )
    return table.iloc[order].reset_index(drop=True)


def _seen(concern: Any) -> str:
    if concern.effect in ("lenient", "severe"):
        return leaned(concern.points if concern.effect == "lenient" else -concern.points)
    if concern.item_count == 1 or concern.effect in ("halo", "subgroup_bias"):
        return concern.seen
    return f"{concern.seen[:-1]} (on {concern.item})."


def people_table(evidence: pd.DataFrame, concerns: pd.DataFrame) -> pd.DataFrame:
    """A row per rater with their leading concern, most urgent first; engines follow the people of their priority.

    `evidence` has the columns of `evidence_table`.
    """
    leading = concerns.drop_duplicates("rater").drop(columns="n").set_index("rater")
    table = evidence.join(leading, on="rater")
    unflagged = pd.Series(np.where(table.pop("undecided"), "too_few", "ok"), table.index)
    table["also"] = table["rater"].map(joined(concerns[concerns["rater"].duplicated()], ["rater"], "headline"))
    table = table.fillna({"priority": unflagged, "changed": 0, "item_count": 0}).astype({"item_count": int})
    words = ["effect", "headline", "items", "item", "certainty", "also", *TEXTS]
    table[words] = table[words].astype(str).fillna("")
    table["more"] = table["more"].where(table["priority"] == "too_few")
    order = np.lexsort(
        (-table["changed"], table["state"] != "", table["engine"], table["priority"].map(PRIORITIES.index))
    )
    first = ["rater", "priority", "effect", "points", "probability"]
    return table[[*first, *table.columns.drop(first)]].iloc[order].reset_index(drop=True)


def more_needed(shared: Any, least: int) -> Any:
    """About how many more shared responses would settle an undecided rater, as a round number."""
    wanted = EVIDENCE_NEEDED * np.maximum(shared, least) - shared
    unit = 10 ** np.floor(np.log10(wanted / 3)).clip(1)
    return np.ceil(wanted / unit) * unit


def joined(table: pd.DataFrame, keys: list[str], column: str) -> pd.Series:
    """Each group's values of a text column, with commas between them."""
    text = table[column].astype(str) + ", "
    return text.groupby([table[key] for key in keys], sort=False).sum().str[:-2]
