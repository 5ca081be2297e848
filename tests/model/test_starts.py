"""Further starts: when they run, and that the best optimum is the one kept."""

from dataclasses import replace

import numpy as np
import pytest

from hrm_engine import fit, monitor, rater_agreement, read_ratings
from hrm_engine.model import starts
from hrm_engine.model.panels import make_panels
from hrm_engine.model.recipe import sdt_raters
from hrm_engine.model.stages import rated_model
from hrm_engine.simulate import PAPER_ITEMS, Design, Item, simulate


def optima(fitted):
    return [item.optima for item in fitted.estimates.items.values()]


def test_the_papers_design_needs_one_start_and_a_small_set_gets_more():
    assert [one.starts for one in optima(fit(read_ratings(simulate().ratings)))] == [1, 1]
    assert [one.starts for one in optima(fit(read_ratings(simulate(Design(200, raters=5)).ratings)))] == [4, 4]


@pytest.mark.parametrize("prior", ["paper", "pooled"])
@pytest.mark.parametrize("items", [1, 2])
@pytest.mark.slow
def test_a_start_that_is_one_class_off_is_put_right(prior, items):
    """From there the climb ends with every response a class too high, and the lowest class empty."""
    simulation = simulate(Design(300, PAPER_ITEMS[:items], raters=6, reads=4))
    ratings = read_ratings(simulation.ratings)
    settings = ratings.settings.replace(prior=prior)
    model = rated_model(make_panels(ratings, settings).humans, [], settings, sdt_raters)
    right = starts.best_optimum(model, lambda share: None)[0]
    wrong = starts._with_parts(model, model.start, starts._moved(model, 1.0, 1.0), [0])
    trapped = starts.maximise(model, wrong)
    assert starts.share_apart(starts._sizes(trapped.point, 0), starts._sizes(right.point, 0)) > 0.5

    solution, records = starts.best_optimum(replace(model, start=wrong), lambda share: None)
    assert solution.converged
    assert records[0].gain > 5
    assert starts.share_apart(starts._sizes(solution.point, 0), starts._sizes(right.point, 0)) < 0.01


@pytest.mark.slow
def test_a_class_that_no_response_belongs_to_is_a_finding():
    hollow = Item("essay", 3.0, (-3.0, 12.0, -12.0, 3.0), d=3.0)
    review = monitor(fit(read_ratings(simulate(Design(600, (hollow,), raters=6, reads=6)).ratings)))
    (text,) = review.findings.query("kind == 'emptied_class'")["text"]
    assert "level 3" in text
    assert "emptied_class" not in set(monitor(fit(read_ratings(simulate().ratings))).findings["kind"])


@pytest.mark.slow
def test_real_ratings_with_several_optima_end_in_the_same_one_whatever_the_order_of_the_rows(shared):
    ratings = read_ratings(shared / "data" / "long" / "sirt_ratings1.csv")
    shuffled = ratings.table[["examinee", "item", "rater", "score"]].sample(frac=1, random_state=0)
    fitted = fit(ratings)
    assert max(one.gain for one in optima(fitted)) > 0
    assert np.isfinite([one.gap for one in optima(fitted)]).any()
    assert fit(read_ratings(shuffled)).log_likelihood == fitted.log_likelihood


@pytest.mark.slow
def test_at_the_best_optimum_d_still_follows_agreement_with_second_readers(shared):
    ratings = read_ratings(shared / "data" / "long" / "conquest_ptam1.csv")
    both = monitor(fit(ratings)).raters.merge(rater_agreement(ratings), on=["item", "rater"])
    assert len(both) == 18
    assert both["d"].rank().corr(both["r"].rank()) >= 0.25
