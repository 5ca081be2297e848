"""The fields of the Settings page: what each setting is called there, and its widget."""

import re
from typing import Any, NamedTuple

import streamlit as st

from hrm_engine import InputError, Settings
from hrm_engine.psychometrics.variants import ITEM_MODELS


class Field(NamedTuple):
    label: str
    meaning: str
    step: float = 0.05  # a whole number for a count
    names: dict[str, str] | None = None  # for a choice: what each value is called


FLAGS = {
    "flag_probability": Field("Probability needed", "A higher one raises fewer false alarms, and misses more."),
    "act_size": Field("Least size to act on", "A smaller lean is only watched. In standard deviations of the scores."),
    "least_shared": Field("Fewest shared ratings", "A rater with fewer that another read checks is not judged.", 1),
    "shift_size": Field("Leniency or severity: shift", "How far the boundaries must move together, in score levels."),
    "leniency_points": Field("Leniency or severity: points", "How far that must move the average score."),
    "spread_size": Field("Central tendency or extremes", "How far both outer boundaries must move, in score levels."),
    "restriction_size": Field("Range restriction", "How far one outer boundary must move outward, in score levels."),
    "precision_ratio": Field("Low precision", "Flag a d below this share of the typical rater's."),
    "skipped_ratio": Field("Skipped score", "Flag an inner score that is given less than this share as often."),
    "halo_size": Field("Halo", "The share of the differences between traits that a rater must lose."),
    "drift_size": Field("Drift", "The smallest change in leniency that is worth a flag, in score points."),
    "period": Field(
        "Period for drift",
        "How dates are grouped.",
        names={"auto": "Decide from the dates", "hour": "Hour", "day": "Day", "week": "Week", "month": "Month"},
    ),
}
MODEL = {
    "prior": Field(
        "Prior",
        "Pooling steadies raters who have few essays.",
        names={"pooled": "Pooled", "paper": "The paper's Bayes constants", "none": "None"},
    ),
    "traits": Field(
        "Items of one examinee",
        "Where one rater scores several traits, a joint fit takes halo for precision.",
        names={"auto": "Decide from the design", "joint": "Fit together", "separate": "Fit each alone"},
    ),
    "item_model": Field(
        "Item model",
        "How a response's class depends on the examinee's proficiency.",
        names=ITEM_MODELS,
    ),
    "link": Field(
        "Rater noise",
        "The distribution of a rater's perception around the true class.",
        names={"logit": "Logistic", "probit": "Normal"},
    ),
    "classes": Field("Latent classes", "Left empty, each item has one for each score.", 1),
    "bayes_raters": Field("Bayes constant for raters", "The paper's B1, used by its prior.", 0.5),
    "bayes_classes": Field("Bayes constant for classes", "The paper's B2.", 0.5),
}
CUTOFFS = {
    "smd_cutoff": Field("Rater: largest SMD", "Against second readers, for the classical verdict.", 0.01),
    "qwk_cutoff": Field("Rater: lowest QWK", "Against second readers, for the classical verdict.", 0.01),
    "sd_ratio_cutoff": Field("Rater: lowest SD ratio", "Against second readers, for the classical verdict.", 0.01),
    "engine_agreement": Field("Engine: lowest QWK and r", "Between an engine and humans.", 0.01),
    "engine_drop": Field("Engine: drop in QWK and r", "From the agreement of two humans.", 0.01),
    "engine_exact_drop": Field(
        "Engine: drop in exact agreement", "From two humans'. Left empty, it is not judged.", 0.01
    ),
    "engine_smd": Field("Engine: largest SMD", "Over all examinees.", 0.01),
    "subgroup_smd": Field("Engine: largest subgroup SMD", "In each subgroup of examinees.", 0.01),
    "subgroup_size": Field("Smallest subgroup", "Smaller subgroups are shown but not judged.", 1),
}
FIELDS = FLAGS | MODEL | CUTOFFS


def inputs(group: dict[str, Field], current: Settings) -> dict[str, Any]:
    """Draw a group's fields and return what they hold."""
    with st.grid(4):
        return {name: _input(name, field, current) for name, field in group.items()}


def widget_key(name: str, current: Settings) -> str:
    """New settings get new widgets, so that the form never shows a stale value."""
    return f"{name}{hash(current.to_toml())}"


def _input(name: str, field: Field, current: Settings) -> Any:
    value, default, key = getattr(current, name), getattr(Settings(), name), widget_key(name, current)
    if names := field.names:
        return st.selectbox(field.label, names, list(names).index(value), names.__getitem__, key, field.meaning)
    meaning = field.meaning if default is None else f"{field.meaning} Default: {default:.3g}."
    start = None if value is None else type(field.step)(value)
    return st.number_input(field.label, value=start, step=field.step, key=key, help=meaning, placeholder="Default")


def changed(current: Settings, values: dict[str, Any]) -> Settings:
    """The settings with the form's values, or an error that names the field at fault."""
    if both := set(values["reference_raters"]) & set(values["leave_out"]):
        raise InputError(f"'{min(both)}' cannot be a reference rater and be left out too.")
    for name, value in values.items():
        try:
            current = current.replace(**{name: value})
        except InputError as error:
            raise InputError(
                f"'{FIELDS[name].label}' cannot be {value:g}. {FIELDS[name].meaning}{_bound(error)}"
            ) from error
    return current


def _bound(error: InputError) -> str:
    found = re.search(r"[<>]=? [\d.]*\d", str(error))
    return f" It must be {found[0]}." if found else ""
