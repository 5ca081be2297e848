"""`fit`: what it takes, which items it fits together, and what it leaves empty."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dashboard.reports.model_text import item_layer_exhibit
from hrm_engine import InputError, fit, item_curves, read_ratings
from hrm_engine.model import stages
from hrm_engine.simulate import Design, even_item, simulate

ITEMS = tuple(even_item(name, 3) for name in "abcd")
FORM = Design(120, ITEMS[:2], raters=3)


def form(design, seed):
    table = simulate(design, seed).ratings
    return table.assign(examinee=f"{seed}-" + table["examinee"])


@pytest.mark.slow
def test_a_table_or_a_path_is_read_with_the_options_and_ratings_refuse_them(tmp_path):
    table = form(FORM, 0)
    table.to_csv(tmp_path / "ratings.csv", index=False)
    options = {"scale": (1, 4), "prior": "paper"}
    fits = [fit(table, **options), fit(tmp_path / "ratings.csv", **options), fit(read_ratings(table, **options))]
    assert len({one.log_likelihood for one in fits}) == 1
    assert all(len(one.ratings.scales["a"]) == 4 and one.settings.prior == "paper" for one in fits)
    with pytest.raises(InputError, match="Give it to read_ratings"):
        fit(read_ratings(table), scale=(1, 4))


def test_a_fit_has_a_short_summary_and_can_be_pickled():
    fitted = fit(form(FORM, 0))
    assert repr(fitted).startswith("Fit: 480 ratings; 120 examinees, 2 items, 6 raters\n  Converged")
    assert len(repr(fitted)) < 250
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fitted)).patz, fitted.patz)


def test_items_that_share_no_examinee_get_what_they_would_get_alone():
    tables = [form(FORM, 0), form(replace(FORM, items=ITEMS[2:3]), 1), form(replace(FORM, items=ITEMS[3:]), 2)]
    together, alone = fit(pd.concat(tables)), [fit(table) for table in tables]
    assert together.log_likelihood == pytest.approx(sum(one.log_likelihood for one in alone))
    assert together.estimates.parameters == sum(one.estimates.parameters for one in alone)
    for name in ("items", "examinees"):
        expected = pd.concat([getattr(one, name) for one in alone], ignore_index=True)
        pd.testing.assert_frame_equal(getattr(together, name), expected, atol=1e-6)


def test_partial_credit_keeps_one_slope_across_forms_that_share_no_examinee():
    table = pd.concat([form(FORM, 0), form(replace(FORM, items=ITEMS[2:]), 1)])
    slopes = fit(table, item_model="pcm").items.query("parameter == 'a'")["estimate"]
    assert (len(slopes), slopes.nunique()) == (4, 1)


@pytest.mark.parametrize(
    ("limit", "traits", "has_theta"), [("MOST_JOINT_SCORES", "separate", True), ("MOST_LINKED_CLASSES", "joint", False)]
)
def test_too_many_linked_items_are_fitted_item_by_item_and_then_alone(monkeypatch, limit, traits, has_theta):
    monkeypatch.setattr(stages, limit, 5)
    fitted = fit(form(FORM, 0))
    assert (fitted.converged, fitted.traits, fitted.examinees["theta"].notna().any()) == (True, traits, has_theta)


@pytest.mark.slow
def test_discriminations_that_come_from_halo_are_left_empty_with_the_reason(shared):
    fitted = fit(shared / "data" / "long" / "conquest_ptam1.csv")
    is_size = fitted.items["parameter"].str.startswith("size")
    assert np.array_equal(fitted.items["estimate"].notna(), is_size)
    assert fitted.items.loc[~is_size, "note"].str.contains("halo").all()
    assert item_curves(fitted).empty
    text = item_layer_exhibit(fitted).text
    assert "halo" in text
    assert "rough" not in text
