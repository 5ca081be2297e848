"""The standard errors and the optimiser, against a dense Hessian from differences of the gradient."""

import numpy as np
import pytest

import hrm_engine
from hrm_engine.model.curvature import starting_curvature
from hrm_engine.model.fitting import fit_raters
from hrm_engine.model.optimise import Climb, advance, maximise
from hrm_engine.model.panels import make_panels
from hrm_engine.model.recipe import patz_raters, sdt_raters
from hrm_engine.model.stages import rated_model
from hrm_engine.simulate import Design, even_item, simulate

MIXED_SCALES = (even_item("a", 3), even_item("b", 5), even_item("c", 4))
SMALL = Design(250, MIXED_SCALES, raters=3, workload_spread=0.2, second_reads=0.8, validity_papers=4)


def model_of(design, prior, recipe=sdt_raters):
    ratings = hrm_engine.read_ratings(simulate(design, seed=3).ratings, prior=prior)
    return rated_model(make_panels(ratings, ratings.settings).humans, [], ratings.settings, recipe)


def error_ratios(model):
    """Our standard errors over the dense inverse's. The prior is not learned, so that it is one fixed density."""
    solution = maximise(model, learn=False)
    vector, shape, step = solution.point.vector, solution.curvature, 1e-5
    slopes = [
        model.at(vector + nudge).gradient - model.at(vector - nudge).gradient for nudge in step * np.eye(len(vector))
    ]
    information = -np.array(slopes) / (2 * step)
    live = information.diagonal() > 1e-9  # an unused score leaves a parameter idle
    dense = np.sqrt(np.linalg.inv(information[np.ix_(live, live)]).diagonal())
    units = [shape.of_units(item).standard_errors().ravel() for item in range(len(model.parts))]
    return np.concatenate([*units, np.sqrt(shape.of_shared().diagonal())])[live] / dense


@pytest.mark.parametrize(("prior", "recipe"), [("pooled", sdt_raters), ("paper", sdt_raters), ("paper", patz_raters)])
def test_standard_errors_of_a_small_pool_equal_the_dense_inverse(prior, recipe):
    # Exact but for the ridge, and for the last small step after the information was taken.
    np.testing.assert_allclose(error_ratios(model_of(SMALL, prior, recipe)), 1, atol=0.02)


def test_blocks_and_slow_directions_come_within_five_percent_of_the_dense_inverse():
    model = model_of(Design(1500, raters=20, workload_spread=0.4), "pooled")
    assert len(maximise(model, learn=False).curvature.coarse_root) < len(model.start) / 3
    np.testing.assert_allclose(error_ratios(model), 1, atol=0.05)


def test_a_climb_never_lowers_the_posterior():
    model = model_of(SMALL, "pooled")
    climb, heights = Climb(model, model.start), []
    for _ in range(6):
        heights.append(climb.point.log_posterior)
        climb.steps(starting_curvature(model, climb.point), most=2, goal=0)
    assert np.all(np.diff(heights) > 0)


def test_a_long_step_keeps_criteria_in_order():
    model = model_of(SMALL, "paper")
    step = np.random.default_rng(0).normal(size=len(model.start))
    moved = advance(model, model.start, step)
    assert not np.allclose(moved, model.start + step)
    assert all((np.diff(place.of(moved)[:, 1:]) > 0).all() for place in model.places)


def test_estimates_are_within_a_twentieth_of_a_standard_error_of_a_tight_fit():
    ratings = hrm_engine.read_ratings(simulate(Design(planted_share=0.15), seed=5).ratings)
    usual, tight = (fit_raters(ratings, ratings.settings, sdt_raters, tightness=one) for one in (1, 20))
    for code, item in usual.items.items():
        exact = tight.items[code].humans
        assert np.abs((item.humans.estimate - exact.estimate) / exact.covariance.standard_errors()).max() < 0.05


def test_few_shared_reads_do_not_drive_the_pool_to_a_huge_d():
    for seed in (3, 4):
        fit = hrm_engine.fit(hrm_engine.read_ratings(simulate(Design(400, planted_share=0.15), seed).ratings))
        assert all(2 < np.exp(np.median(item.humans.estimate[:, 0])) < 6 for item in fit.estimates.items.values())


def test_an_exception_from_the_progress_callback_cancels_the_fit():
    def cancel(share, text):
        if share > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hrm_engine.fit(hrm_engine.read_ratings(simulate(SMALL).ratings), progress=cancel)
