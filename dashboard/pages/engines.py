"""Scoring engines and language models beside the human raters. It needs no fit."""

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import subgroup_chart
from dashboard.parts.agreement_pages import MEASURES, columns, written
from dashboard.paths import page_path
from dashboard.text import plain
from hrm_engine.classical.engines import PAIRED, engine_differences, engine_subgroups, engine_table

BESIDE = ("qwk", "r", "kappa", "exact", "adjacent", "smd", "prmse")
SUBGROUP_STATUS = {"flagged": "Past the limit", "ok": "Within it", "too_few": "Too small to judge"}


def show_verdict(engine: pd.Series) -> None:
    name = f"**{plain(engine['rater'])}**"
    unchecked = f" Too little data to check: {plain(engine['unchecked'])}." if engine["unchecked"] else ""
    if not engine["n"]:
        st.info(f"{name} scored no response that a person scored too.")
    elif engine["missed"]:
        st.warning(f"{name} misses thresholds: {plain(engine['missed'])}.{unchecked}", icon=":material/flag:")
    else:
        st.success(f"{name} meets every threshold that can be checked.{unchecked}", icon=":material/check:")


def show_beside_humans(engine: pd.Series) -> None:
    rows = [
        {
            "Statistic": MEASURES[name].label,
            "Engine with humans": written(engine, name, MEASURES[name].form),
            "Humans with each other": written(engine, f"human_{name}", MEASURES[name].form),
            "Humans minus engine": written(engine, f"{name}_drop", "+" + MEASURES[name].form),
        }
        for name in BESIDE
    ]
    widgets.table(pd.DataFrame(rows), key="engine_detail", alt="One engine beside the humans", downloadable=False)
    st.caption(
        f"95% intervals are in brackets. The last two columns use only the {engine['human_n']:,} of the engine's "
        f"{engine['n']:,} responses that two people read. PRMSE needs such responses too. {plain(engine['note'])}"
    )


def show_differences(differences: pd.DataFrame) -> None:
    st.subheader("Engine against engine", anchor=False)
    text = [
        written(row, "difference", "+" + MEASURES[row["statistic"]].form.lstrip("+"))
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
    show_verdict(engine)

shown = {"rater": "Engine", "n": widgets.number("Responses", 0)}
for name in ("qwk", "r", "exact"):
    beside = widgets.percent if name == "exact" else widgets.number
    shown |= columns(name) | {f"human_{name}": beside(f"{MEASURES[name].label}, humans")}
widgets.table(engines, shown | columns("smd", "prmse"), key="engines", alt="Engine-human and human-human agreement")
limits = ratings.settings
st.caption(
    "Columns marked “humans” are the humans' agreement with each other. "
    f"Thresholds: QWK and r at least {limits.engine_agreement:.2f}, and less than {limits.engine_drop:.2f} under the "
    f"humans'; SMD within {limits.engine_smd:.2f}, and within {limits.subgroup_smd:.2f} in each subgroup of "
    f"{limits.subgroup_size:,} or more. The default limits follow Williamson, Xi and Breyer (2012)."
)

st.subheader("One engine in detail", anchor=False)
chosen = widgets.pick_person("Engine", engines["rater"], key="engine") if len(engines) > 1 else engines["rater"].iloc[0]
show_beside_humans(engines[engines["rater"] == chosen].iloc[0])

st.subheader("By subgroup", anchor=False)
subgroups = session.cached(engine_subgroups, ratings)
subgroups = subgroups[subgroups["item"] == item]
if subgroups.empty:
    widgets.cannot_show("Add a column group, such as each examinee's first language, to check the engines for bias.")
else:
    judged = subgroups[subgroups["status"] != "too_few"]
    if len(judged):
        how = "Below the band, the engine marks that subgroup down against human raters. Lines are 95% intervals."
        widgets.chart(subgroup_chart(judged, limits.subgroup_smd), key="subgroup_smd", alt="SMD by subgroup", how=how)
    shown = {"rater": "Engine", "subgroup": "Subgroup", "n": widgets.number("Responses", 0)}
    shown |= columns("smd", "qwk", "exact") | {"status": "SMD limit"}
    rows = subgroups.assign(status=subgroups["status"].map(SUBGROUP_STATUS))
    widgets.table(rows, shown, key="engine_subgroups", alt="Engines by subgroup")

if len(engines) > 1:
    differences = session.cached(engine_differences, ratings)
    show_differences(differences[differences["item"] == item])
