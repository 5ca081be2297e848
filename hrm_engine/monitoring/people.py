"""People, not cells: each rater's concerns over all their items, and whom a leader should see first."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.monitoring.advice import CERTAINTY, HEADLINES

PRIORITIES = ("act", "watch", "too_few", "ok")  # most urgent first
KEYS = ["rater", "effect"]
TEXTS = ["direction", "scores", "seen", "action", "caveat"]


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
    """A row per rater and effect, each rater's leading one first."""
    flags = flags.assign(changed=flags["share"] * flags["n"], moved=flags["points"] * flags["n"])
    largest = flags.sort_values("changed", ascending=False, kind="stable").drop_duplicates(KEYS).set_index(KEYS)
    sums = {"item": "size", "n": "sum", "changed": "sum", "moved": "sum", "probability": "max"}
    table = flags.groupby(KEYS).agg(sums).rename(columns={"item": "item_count"})
    table = table.assign(items=joined(flags, KEYS, "item"), points=table.pop("moved") / table["n"], state="")
    table = table.join(largest[["priority", "item", "boundary", "given", "usual", *TEXTS]]).reset_index()
    table["n"] = table["rater"].map(raters.groupby("rater")["n"].sum())
    sure = [table["probability"].round(2) >= least for least in CERTAINTY]
    table["certainty"] = np.select(sure, list(CERTAINTY.values()), "")
    table.insert(2, "headline", table["effect"].map(HEADLINES).astype(str))
    return table.sort_values(["priority", "changed"], ascending=[True, False], kind="stable", ignore_index=True)


def people_table(raters: pd.DataFrame, concerns: pd.DataFrame, teams: pd.Series) -> pd.DataFrame:
    """A row per rater with their leading concern, most urgent first; engines follow the people of their priority."""
    people = raters.assign(undecided=raters["status"] == "too_few").groupby("rater")
    table = people.agg({"engine": "any", "n": "sum", "shared": "sum", "undecided": "any"})
    table.insert(0, "team", teams)
    table = table.join(concerns.drop_duplicates("rater").drop(columns="n").set_index("rater"))
    unflagged = pd.Series(np.where(table.pop("undecided"), "too_few", "ok"), table.index)
    table["also"] = joined(concerns[concerns["rater"].duplicated()], ["rater"], "headline")
    table["status"] = unflagged.mask(table["priority"].notna(), "flagged")
    table = table.fillna({"priority": unflagged, "changed": 0, "item_count": 0}).astype({"item_count": int})
    words = ["effect", "headline", "items", "item", "certainty", "state", "also", *TEXTS]
    table[words] = table[words].fillna("").astype(str)
    table = table.assign(rank=table["priority"].map(PRIORITIES.index)).reset_index()
    table = table.sort_values(["rank", "engine", "changed"], ascending=[True, True, False], ignore_index=True)
    first = ["rater", "priority", "effect", "points", "probability"]
    return table[[*first, *table.columns.drop([*first, "rank"])]]


def joined(table: pd.DataFrame, keys: list[str], column: str) -> pd.Series:
    """Each group's values of a text column, with commas between them."""
    text = table[column].astype(str) + ", "
    return text.groupby([table[key] for key in keys], sort=False).sum().str[:-2]
