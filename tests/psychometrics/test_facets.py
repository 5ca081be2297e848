"""The facets table. reference/ has TAM's stored results, with their input, script and versions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hrm_engine import fit_facets, read_ratings
from hrm_engine.model.panels import make_panels
from hrm_engine.psychometrics import facets_statistics
from hrm_engine.psychometrics.facets_model import PRIOR_SD, FacetsModel, maximise_facets

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(REFERENCE / "misfit.csv", dtype=str)


@pytest.fixture(scope="module")
def facets(table):
    return fit_facets(read_ratings(table))


def test_severity_infit_and_outfit_agree_with_tam(facets):
    """The two integrate over different grids of θ and stop at different gradients, which moves the fourth decimal."""
    tam = json.loads((REFERENCE / "misfit.tam.json").read_text())
    theirs = pd.DataFrame(tam["raters"]).rename(columns=str.lower).set_index("fitgroup")
    ours = facets.raters.set_index("rater").loc[theirs.index]
    assert theirs["infit"].min() < 0.7 < 1.3 < theirs["infit"].max()
    for name, tolerance in {
        "severity": 0.002,
        "infit": 0.001,
        "outfit": 0.001,
        "infit_t": 0.01,
        "outfit_t": 0.01,
    }.items():
        np.testing.assert_allclose(ours[name], theirs[name], atol=tolerance, err_msg=name)
    assert facets.separation["reliability"].iloc[-1] == pytest.approx(tam["eap_reliability"], abs=0.001)


def test_standard_errors_match_the_observed_information(facets):
    """Ours take θ's posterior as normal and σ as known, which is worth a few per cent with four ratings an examinee."""
    model = FacetsModel.of(make_panels(facets.ratings, facets.ratings.settings), 8)
    vector = maximise_facets(model, lambda share: None)[0]
    hessian = [(model.at(vector + step)[1] - model.at(vector - step)[1]) / 2e-4 for step in 1e-4 * np.eye(model.size)]
    covariance = np.linalg.inv(np.eye(model.size) / PRIOR_SD**2 - hessian)[-8:, -8:]
    centring = np.eye(8) - 1 / 8
    np.testing.assert_allclose(facets.raters["se"], np.diag(centring @ covariance @ centring) ** 0.5, rtol=0.04)


def test_a_crowds_standard_errors_are_close_to_the_full_ones(facets, monkeypatch):
    monkeypatch.setattr(facets_statistics, "MOST_INVERTED", 0)
    np.testing.assert_allclose(fit_facets(facets.ratings).raters["se"], facets.raters["se"], rtol=0.1)


def test_separation_is_near_zero_once_names_are_shuffled(table, facets):
    severity, se = facets.raters["severity"], facets.raters["se"]
    assert facets.separation.at[0, "reliability"] == pytest.approx(1 - (se**2).sum() / (severity**2).sum())
    assert facets.separation.at[0, "separation"] > 2
    rng = np.random.default_rng(0)
    names = {examinee: rng.permutation(8) for examinee in table["examinee"].unique()}
    shuffled = [f"R{names[row.examinee][int(row.rater[1:]) - 1]}" for row in table.itertuples()]
    assert fit_facets(read_ratings(table.assign(rater=shuffled))).separation.at[0, "separation"] < 1


def test_pools_that_share_no_examinee_are_centred_apart(table, facets):
    """The second pool is a copy with lower scores, which may be its raters' doing or its examinees'."""
    other = table.assign(examinee="x" + table["examinee"], rater="x" + table["rater"])
    other = other[other["rater"] != "xR1"].assign(score=lambda rows: (rows["score"].astype(int) - 1).clip(lower=1))
    alone = pd.DataFrame({"examinee": ["y1", "y2"], "item": "item1", "rater": "Y", "score": [1, 3]})
    apart = fit_facets(read_ratings(pd.concat([table, other, alone]).astype(str)))
    raters = apart.raters.set_index("rater")
    assert raters["group"].groupby(raters.index.str[0]).agg(set).to_dict() == {"R": {1}, "x": {2}, "Y": {3}}
    np.testing.assert_allclose(raters.groupby("group")["severity"].mean(), [0, 0, np.nan], atol=1e-9)
    assert apart.separation["n"].tolist()[:2] == [8, 7]
    assert apart.wright_map(1)["facet"].value_counts().to_dict() == {"examinee": 400, "rater": 8, "item": 6}


def test_raters_of_different_items_are_not_compared(table):
    raters = fit_facets(read_ratings(table.assign(rater=table["item"] + table["rater"]))).raters
    assert raters.groupby(raters["rater"].str[:5])["group"].agg(set).tolist() == [{1}, {2}]


def test_uto_linking_has_two_groups(shared):
    raters = fit_facets(read_ratings(shared / "data/long/uto_linking.csv")).raters
    assert raters.groupby(raters["rater"].str.split("_").str[0])["group"].agg(set).tolist() == [{1}, {2}]
