"""The Bayes factors against densities written out in full."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from hrm_engine.drift.series import Series, Steps, change_log_factor, slide, spells, swings_log_factor, wobble

VALUE = np.array([0.1, -0.2, 0.0, 0.5, 0.3, 0.0, 0.1, -0.1])
WEIGHT = np.array([20, 50, 0, 30, 10, 40, 25, 60.0])  # absent in the third period
SERIES, PRESENT, SIZE = Series(VALUE[None], WEIGHT[None]), WEIGHT > 0, 0.4


NULL = np.diag(1 / WEIGHT[PRESENT]) + 1e5  # a prior on the rater's level so wide that it cancels, as a flat one does
DAYS = np.arange(8)


def dense_factor(shape):
    """For a change of this shape, summed over a grid of its sizes."""
    sizes, steady = np.linspace(-3, 3, 601), multivariate_normal(cov=NULL)
    prior = sizes**2 * norm.pdf(sizes, scale=SIZE / np.sqrt(3))
    return prior @ steady.pdf((VALUE - sizes[:, None] * shape)[:, PRESENT]) / prior.sum() / steady.pdf(VALUE[PRESENT])


def test_steps():
    expected = [dense_factor(k <= DAYS) if k and PRESENT[k] else 0 for k in DAYS]
    np.testing.assert_allclose(np.exp(Steps(SERIES, SIZE).log_factor[0]), expected, rtol=1e-4)


def test_swings():
    steady, swinging = (multivariate_normal(cov=NULL + sd**2 * np.eye(7)).logpdf(VALUE[PRESENT]) for sd in (0, SIZE))
    assert swings_log_factor(SERIES, SIZE)[0] == pytest.approx(swinging - steady, abs=1e-5)


def test_slide():
    factor = np.exp(change_log_factor(slide(SERIES)[0], SIZE)[0])
    assert factor == pytest.approx(dense_factor((PRESENT.cumsum() - 1) / 6), rel=1e-4)


def test_spells_begin_after_the_first_period_and_end_before_the_last():
    inner = [1, 3, 4, 5, 6]
    expected = np.mean([dense_factor((a <= DAYS) & (b >= DAYS)) for a in inner for b in inner if a <= b])
    factor, inside = spells(SERIES, SIZE)
    assert np.exp(factor[0]) == pytest.approx(expected, rel=1e-4)
    assert DAYS[inside[0]].tolist() == [3, 4]


@pytest.mark.parametrize("true", [0, 0.1, 0.25])
def test_wobble_is_recovered_although_some_raters_step(true):
    rng = np.random.default_rng(1)
    weight = rng.choice([0, 30, 100], (3000, 15))
    value = rng.normal(0, np.sqrt(true**2 + 1 / weight.clip(min=1))) + rng.normal(size=(3000, 1))
    value[:150, 7:] += 2
    assert np.sqrt(wobble(Series(value * (weight > 0), weight), 0.1)) == pytest.approx(true, abs=0.025)
