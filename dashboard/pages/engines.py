"""Scoring engines and language models beside the human raters. It needs no fit."""

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.parts.exhibits import show
from dashboard.paths import page_path
from dashboard.reports.agreement import engine_exhibit, engine_verdict, subgroup_exhibit
from dashboard.reports.exhibits import MEASURES, with_interval
from dashboard.text import plain
from hrm_engine.classical.engines import PAIRED, engine_differences, engine_subgroups, engine_table

BESIDE = ("qwk", "r", "kappa", "exact", "adjacent", "smd", "prmse")
VERDICTS = {"passes": (st.success, "check"), "fails": (st.warning, "flag"), "cannot be judged": (st.info, "help")}


def show_beside_humans(engine: pd.Series) -> None:
    rows = [
        {
            "Statistic": MEASURES[name].label,
            "Engine with humans": with_interval(engine, name, MEASURES[name].form),
            "Humans with each other": with_interval(engine, f"human_{name}", MEASURES[name].form),
            "Humans minus engine": with_interval(engine, f"{name}_drop", "+" + MEASURES[name].form.lstrip("+")),
        }
        for name in BESIDE
    ]
    widgets.table(pd.DataFrame(rows), key="engine_detail", alt="One engine beside the humans", downloadable=False)
    st.caption(
        f"95% intervals are in brackets. The last two columns use only the {engine['human_n']:,} responses "
        f"that two people read. PRMSE needs such responses too. {plain(engine['note'])}"
    )


def show_differences(differences: pd.DataFrame) -> None:
    st.subheader("Engine against engine", anchor=False)
    text = [
        with_interval(row, "difference", "+" + MEASURES[row["statistic"]].form.lstrip("+"))
        for _, row in differences.iterrows()
    ]
    wide = differences.assign(text=text).pivot(index=["rater", "other"], columns="statistic", values="text")
    shown = {"rater": "Engine", "other": "Minus"} | {name: MEASURES[name].label for name in PAIRED if name != "r"}
    widgets.table(wide.reset_index(), shown, key="engine_pairs", alt="Differences", ranked=True, downloadable=False)
    st.caption("Differences on the responses that both scored. Where an interval spans 0, either may be ahead.")
    widgets.download(differences, "engine_differences")


widgets.heading(
    "Engines", "Does a scoring engine or a language model agree with people as well as they do with each other?"
)
ratings = session.require_ratings()
table = session.cached(engine_table, ratings)
if table.empty:
    widgets.cannot_show(
        "No rater is marked as an engine. Tick the engines when you check the file, or add a column rater_type that "
        "says human or engine."
    )
    st.page_link(page_path("file"), label="Check the file", icon=":material/arrow_forward:")
    st.stop()
item = widgets.pick_item(table["item"].unique())
engines = table[table["item"] == item].sort_values("rater")
for _, engine in engines.iterrows():
    box, icon = VERDICTS[engine["verdict"]]
    box(f"**{plain(engine['rater'])}** {plain(engine_verdict(engine))}", icon=f":material/{icon}:")
show(engine_exhibit(engines, ratings.settings))

st.subheader("One engine in detail", anchor=False)
chosen = widgets.pick_person("Engine", engines["rater"], key="engine") if len(engines) > 1 else engines["rater"].iloc[0]
show_beside_humans(engines[engines["rater"] == chosen].iloc[0])

subgroups = session.cached(engine_subgroups, ratings)
show(subgroup_exhibit(subgroups[subgroups["item"] == item], ratings.settings))

differences = session.cached(engine_differences, ratings)
if (differences["item"] == item).any():
    show_differences(differences[differences["item"] == item])
