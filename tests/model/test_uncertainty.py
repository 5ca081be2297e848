"""The standard errors and the optimiser, against a dense Hessian from differences of the gradient."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import hrm_engine
from hrm_engine.model import climb, curvature
from hrm_engine.model.circles import Circles
from hrm_engine.model.climb import Climb, advance
from hrm_engine.model.curvature import starting_curvature
from hrm_engine.model.fitting import fit_raters
from hrm_engine.model.optimise import maximise
from hrm_engine.model.panels import make_panels
from hrm_engine.model.pooled_prior import PooledPrior
from hrm_engine.model.recipe import patz_raters, sdt_raters
from hrm_engine.model.stages import rated_model
from hrm_engine.simulate import PAPER_ITEMS, Design, Effect, even_item, simulate

MIXED_SCALES = (even_item("a", 3), even_item("b", 5), even_item("c", 4))
SMALL = Design(250, MIXED_SCALES, raters=3, workload_spread=0.2, second_reads=0.8, validity_papers=4)


def model_of(design, prior, recipe=sdt_raters):
    table = simulate(design, seed=3).ratings if isinstance(design, Design) else design
    ratings = hrm_engine.read_ratings(table, prior=prior)
    return rated_model(make_panels(ratings, ratings.settings).humans, [], ratings.settings, recipe)


def as_normal(prior):
    return replace(prior, softness=1.0) if isinstance(prior, PooledPrior) else prior


def error_ratios(model):
    """Our standard errors over the dense inverse's, under the prior as it was learned, circles and tilt included.

    The optimiser sees that prior as a normal, so the Student-t's softening is taken out here and tested on its own.
    """
    solution = maximise(model)
    model = solution.model.with_priors([as_normal(part.prior) for part in solution.model.parts])
    vector, shape, step = solution.point.vector, Climb(model, solution.point.vector).curvature(rough=False), 1e-6
    slopes = [model.at(vector + nudge).gradient - solution.point.gradient for nudge in step * np.eye(len(vector))]
    information = -np.array(slopes) / step
    live = information.diagonal() > 1e-9  # an unused score leaves a parameter idle
    dense = np.sqrt(np.linalg.inv(information[np.ix_(live, live)]).diagonal())
    units = [shape.of_units(item).standard_errors().ravel() for item in range(len(model.parts))]
    return np.concatenate([*units, np.sqrt(shape.of_shared().diagonal())])[live] / dense


@pytest.mark.parametrize(("prior", "recipe"), [("pooled", sdt_raters), ("paper", sdt_raters), ("paper", patz_raters)])
def test_standard_errors_of_a_small_pool_equal_the_dense_inverse(prior, recipe):
    # Exact but for the ridge.
    np.testing.assert_allclose(error_ratios(model_of(SMALL, prior, recipe)), 1, atol=0.02)


@pytest.mark.slow
def test_blocks_and_slow_directions_come_within_five_percent_of_the_dense_inverse(monkeypatch):
    monkeypatch.setattr(curvature, "WORK_BUDGET", 0)
    np.testing.assert_allclose(error_ratios(model_of(Design(800, raters=12), "pooled")), 1, atol=0.05)
    np.testing.assert_allclose(error_ratios(model_of(two_teams(crossing=0.02), "pooled")), 1, atol=0.05)


def test_the_learned_priors_curvature_is_the_student_ts():
    """A rater who moves further out loses weight. Precision is a habit of its own, so its pull is seen alone."""
    prior = PooledPrior.around(np.array([1.0, 0.5]), np.zeros(1), Circles(np.zeros((1, 0))))

    def learned_at(offset):
        reweighted = prior._with_scales(np.array([[offset, 0.0]]), np.zeros((1, 2, 2)))
        return replace(reweighted, squares=prior.squares), np.array([[1 + offset, 0.5, 0.0]])

    def pull(offset):
        learned, row = learned_at(offset)
        return learned.density(row, prior.anchor).units[0, 0]

    learned, row = learned_at(-0.2)
    assert pull(-0.2) == pytest.approx(-stats.t.logpdf([-0.2001, -0.1999], 4, scale=0.18) @ [1, -1] / 2e-4, rel=1e-5)
    assert learned.precision(row)[0, 0, 0] == pytest.approx((pull(-0.2001) - pull(-0.1999)) / 2e-4, rel=1e-5)


def two_teams(crossing, severity=0.0, weak=False):
    """R1-R5 read with each other, as do R6-R10, who may be more severe or have the weaker examinees."""
    effects = {("essay1", f"R{rater}"): Effect("", severity) for rater in range(6, 11)}
    whole = simulate(Design(1200, PAPER_ITEMS[:1], raters=10, reads=10, effects=effects), seed=2)
    rng = np.random.default_rng(0)
    second = rng.normal(size=1200) > (0.4 * whole.responses["theta"].to_numpy() if weak else 0)
    teams = np.c_[second, second ^ (rng.random(1200) < crossing)]
    return whole.ratings.iloc[
        (10 * np.arange(1200)[:, None] + 5 * teams + rng.random((1200, 5)).argsort()[:, :2]).ravel()
    ]


def team_gap(table):
    """How much more severe the second team is, in classes, and its standard error."""
    raters = hrm_engine.fit(table).estimates.items[0].humans
    weights = np.outer(np.repeat([-0.2, 0.2], 5), [0, 0.25, 0.25, 0.25, 0.25])
    return np.vdot(weights, raters.estimate), np.sqrt(raters.covariance.variances(weights[:, :, None])[0])


@pytest.mark.parametrize(("severity", "weak"), [(0.4, False), (0.0, True)])
def test_a_gap_between_teams_is_only_as_sure_as_the_reads_that_link_them(severity, weak):
    gap, error = team_gap(two_teams(0.005, severity, weak))
    linked_gap, linked_error = team_gap(two_teams(0.5, severity, weak))
    assert abs(gap - severity) < 2 * error
    assert abs(linked_gap - severity) < 0.15
    assert error > 2 * linked_error


def test_circles_are_found_where_raters_keep_to_their_team_and_not_where_work_is_dealt_at_random():
    def circles(table):
        (part,) = model_of(table, "pooled").parts
        return sorted(Circles.of(part.reads, part.group).members.T.tolist())

    assert circles(two_teams(0.05)) == [[0] * 5 + [1] * 5, [1] * 5 + [0] * 5]
    assert circles(two_teams(0.5)) == circles(Design(3000, PAPER_ITEMS[:1], raters=250)) == []


@pytest.mark.slow
def test_widening_brings_criterias_coverage_near_its_level_with_few_second_reads():
    """Eight pools give only a rough figure; benchmarks/intervals.py has the measure."""
    widened, plain = [], []
    for seed in range(8):
        simulation = simulate(Design(4000, PAPER_ITEMS[:1], 15, workload_spread=0.3, second_reads=0.15), seed)
        raters = hrm_engine.fit(simulation.ratings).estimates.items[0].humans
        error, whole = raters.estimate[:, 1:] - simulation.raters.filter(regex=r"^t\d").to_numpy(), raters.covariance
        curvature_alone = replace(whole, directions=whole.directions[:, :, :-4], gain=whole.gain[:-4, :-4])
        for covered, covariance in ((widened, whole), (plain, curvature_alone)):
            covered.append(abs(error) < 1.96 * covariance.standard_errors()[:, 1:])
    assert np.mean(plain) < 0.87
    assert np.mean(widened) > 0.9


@pytest.mark.slow
def test_single_precision_changes_neither_estimates_nor_standard_errors(monkeypatch):
    table = simulate(Design(1500, tuple(even_item(name, 4) for name in "abcd"), raters=8)).ratings
    single = hrm_engine.fit(table).estimates
    monkeypatch.setattr(climb, "SINGLE_FROM", np.inf)
    double = hrm_engine.fit(table).estimates
    assert single.log_likelihood != double.log_likelihood == pytest.approx(single.log_likelihood, abs=0.05)
    for one, other in zip(single.items.values(), double.items.values(), strict=True):
        errors = other.humans.covariance.standard_errors()
        assert np.abs((one.humans.estimate - other.humans.estimate) / errors).max() < 0.02
        np.testing.assert_allclose(one.humans.covariance.standard_errors(), errors, rtol=0.01)


def test_a_climb_never_lowers_the_posterior():
    model = model_of(SMALL, "pooled")
    ascent, heights = Climb(model, model.start), []
    for _ in range(6):
        heights.append(ascent.point.log_posterior)
        ascent.steps(starting_curvature(model, ascent.point), most=2, goal=0)
    assert np.all(np.diff(heights) > 0)


def test_a_long_step_keeps_criteria_in_order():
    model = model_of(SMALL, "paper")
    step = np.random.default_rng(0).normal(size=len(model.start))
    moved = advance(model, model.start, step)
    assert not np.allclose(moved, model.start + step)
    assert all((np.diff(place.of(moved)[:, 1:]) > 0).all() for place in model.places)


@pytest.mark.slow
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


@pytest.mark.slow
def test_one_rating_a_rater_does_not_either():
    table = simulate(Design(100_000, (even_item("essay", 4),), raters=200)).ratings
    fitted = hrm_engine.fit(table[table["examinee"].str.endswith("031") | (table["examinee"] == "31")])
    assert fitted.converged
    assert 2 < np.exp(np.median(fitted.estimates.items[0].humans.estimate[:, 0])) < 8


def test_an_exception_from_the_progress_callback_cancels_the_fit():
    def cancel(share, text):
        if share > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hrm_engine.fit(hrm_engine.read_ratings(simulate(SMALL).ratings), progress=cancel)
