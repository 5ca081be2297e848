"""The first screen: what this is, an upload, the samples and a template."""

from dataclasses import replace

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import opening
from dashboard.paths import ASSETS, SAMPLES
from dashboard.runtime.sources import from_files
from hrm_engine import Settings

# By file: its title, what is in it, and the page that shows it best if that is not the usual one.
SAMPLE_NOTES = {
    "real_work": ("Like real work", "25 raters, five traits. Most lean a little, and a few need help.", ""),
    "paper_design": ("Two essays", "54 raters and 2,350 examinees, as in the paper behind the model.", ""),
    "scoring_window": ("A scoring window", "Four teams over 15 days. Some raters change along the way.", ""),
    "engines": ("Humans and engines", "Validity papers, backreads, codes and three scoring engines.", ""),
    "training_room": ("A training room", "Twelve trainees score the same 60 essays.", ""),
    "calibration_round": ("A calibration round", "Sixteen trainees, and ten papers with true scores.", "calibration"),
}

words, picture = st.columns([3, 2], gap="large", vertical_alignment="center")
with words:
    st.title("Which raters need help, with what, and how sure is that?", anchor=False)
    st.markdown(
        "Raterscope reads the scores that your raters gave, and separates each rater's habits from the essays they "
        "happened to get. It finds who is lenient or severe, who avoids the ends of the scale and who is imprecise, "
        "and says what to do about it."
    )
    opening.uploader()
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.caption(
            "CSV, Excel, Parquet or JSON Lines, in the layout you have: one file or several, with a settings file if "
            "you saved one. Nothing is written to disk unless you save a project.",
            width="stretch",
        )
        template = (ASSETS / "template.csv").read_bytes()
        st.download_button(
            "Template", template, "ratings.csv", "text/csv", on_click="ignore", icon=":material/download:"
        )
with picture:
    st.image(
        (ASSETS / "patterns.svg").read_text(encoding="utf-8"),
        width="stretch",
        alt="Four raters' boundaries between scores",
    )
    st.caption("Where four raters draw the line between scores", text_alignment="center")

opening.project_buttons()

widgets.section("Or try a sample", "All of them are simulated.")
with st.grid(3):
    for name, (title, note, page) in SAMPLE_NOTES.items():
        with st.container(border=True, height="stretch"):
            if st.button(title, key=f"sample_{name}", icon=":material/play_arrow:", width="stretch"):
                sample = from_files([SAMPLES / f"{name}.csv"])
                opening.show(replace(sample, settings=session.carried_over(Settings())), page)
            st.caption(note)
