"""The table of flags: every kind together, true of the present, and with only a short list to act on."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import among
from hrm_engine.drift.coaching import since_coaching
from hrm_engine.drift.flags import OVER, changes
from hrm_engine.drift.window import Drift
from hrm_engine.model.fitting import Fit
from hrm_engine.monitoring import advice
from hrm_engine.monitoring.constants import LONGEST_LIST
from hrm_engine.monitoring.flags import Flag
from hrm_engine.quality.fairness import bias_flags

KEYS = ["item", "rater"]
COACHING = ("Coached", "Retrained")  # the actions of the review log that should change a rater's scoring
# An effect on an item, and those that it would cause there.
EXPLAINS = {
    "one_score": tuple(advice.EFFECT_NAMES.keys() - {"one_score"}),
    "halo": ("low_precision",),
    "subgroup_bias": ("low_precision",),
}


def flag_table(fit: Fit, flags: list[Flag], drift: Drift, sd: pd.Series) -> pd.DataFrame:
    """`sd` is the standard deviation of each item's scores."""
    rules, table = fit.settings, pd.DataFrame(flags, columns=list(Flag._fields)).astype(Flag.__annotations__)
    table, moved = fit.labelled(table), changes(drift)
    others = pd.concat([moved, bias_flags(fit.ratings)], ignore_index=True)
    # To change, or to mark one group differently, is rare enough to stand out by itself.
    large = others["points"] >= rules.act_size * sd[others["item"]].to_numpy()
    large &= ~others["state"].isin(["recovered", "level"])
    others["priority"] = np.where(large & (others["probability"] >= rules.act_probability), "act", "watch")
    others["state"] = others["state"].where(others["state"] == "recovered", "")

    # The whole window's verdict gives way to what the rater does now.
    was = moved.assign(direction=moved["outdated"].map({"lenient": "high", "severe": "low"}), effect=moved["outdated"])
    outdated = among(table, was, [*KEYS, "direction"]) | among(table, was, [*KEYS, "effect"])
    # A change adds to a rater's distance from others, but no more than its own size.
    change = table[KEYS].merge(moved[[*KEYS, "points"]], "left")["points"].to_numpy()
    outdated |= (table["effect"] == "low_precision").to_numpy() & (change >= table["points"].to_numpy())
    settled = among(table, others[~large & (others["effect"] == "drift") & (others["direction"] != "")])
    table.loc[settled & table["effect"].isin(["lenient", "severe"]), "priority"] = "watch"
    others = others[~others["pattern"].isin(OVER) | among(others, table[outdated])]
    table = pd.concat([table[~outdated], others.filter(table.columns)], ignore_index=True)
    table = table.fillna(Flag._field_defaults).astype(Flag.__annotations__ | dict.fromkeys(KEYS, str))

    for cause, effects in EXPLAINS.items():
        causes = table[(table["effect"] == cause) & (table["probability"] >= rules.required_probability)]
        table = table[~(among(table, causes) & table["effect"].isin(effects))]
    order = [fit.ratings.labels(name).get_indexer(table[name]) for name in KEYS[::-1]]
    return _with_advice(table.iloc[np.lexsort(order)].reset_index(drop=True))


def shortened(flags: pd.DataFrame, people: Iterable[str]) -> pd.DataFrame:
    """With no more of these people to act on than can stand out from them: those with the largest effects."""
    people = list(people)
    acts = flags[(flags["priority"] == "act") & flags["rater"].isin(people)]
    size = acts.groupby(KEYS)["share"].max().groupby("rater").sum().sort_values(ascending=False, kind="stable")
    waiting = acts.index[acts["rater"].isin(size.index[max(LONGEST_LIST[0], int(LONGEST_LIST[1] * len(people))) :])]
    flags = flags.copy()
    flags.loc[waiting, ["priority", "caveat"]] = "watch", advice.CROWDED_OUT
    return _with_advice(flags)


def after_coaching(flags: pd.DataFrame, drift: Drift, log: pd.DataFrame) -> pd.DataFrame:
    """Each flag that was coached, with what the ratings say since. One that is mended, or too recent to tell, waits."""
    entries = log.loc[log["action"].isin(COACHING), ["rater", "effect", "done"]].fillna("")
    met = flags[["rater", "effect"]].drop_duplicates().merge(entries, on="rater", suffixes=("", "_logged"))
    about = (
        met["effect_logged"].isin(["", "drift"]) | (met["effect"] == "drift") | (met["effect"] == met["effect_logged"])
    )
    met = met[about].sort_values("done", key=lambda done: done.astype(str).str.zfill(10), kind="stable")
    flags = flags.copy()
    for rater, effect, _, done in met.drop_duplicates(["rater", "effect"], keep="last").to_numpy():
        rows = (flags["rater"] == rater) & (flags["effect"] == effect)
        since = since_coaching(drift, rater, done, effect)
        # Drift's own words say where they are now, and so does any flag that rests wholly on later work.
        all_later = len(drift.periods) > 0 and not drift.periods.through(done)
        if all_later or (effect == "drift" and since.verdict != "unknown"):
            flags.loc[rows, "caveat"] = f"Coached ({done})."
            continue
        flags.loc[rows, "caveat"] = f"Coached ({done}). {since.text}"
        if state := {"recovered": "recovered", "unknown": "coached"}.get(since.verdict):
            rows &= flags["state"] == ""
            flags.loc[rows, ["priority", "state", "action"]] = "watch", state, advice.STATE_ACTIONS[state]
    return _with_advice(flags)


def _with_advice(flags: pd.DataFrame) -> pd.DataFrame:
    return flags.assign(advice=(flags["seen"] + " " + flags["action"] + " " + flags["caveat"]).str.strip())
