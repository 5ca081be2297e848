"""Each variant recovers the parameters that its ratings were drawn from."""

import numpy as np
import pytest

from hrm_engine import fit, monitor, read_ratings
from hrm_engine.psychometrics.comparison import compare
from hrm_engine.psychometrics.facets import fit_facets
from tests.model import twin

EXAMINEES = 3000
SLOPES = {"one": 1.5, "two": 2.4, "three": 1.9}
SEVERITY = {"A": -0.25, "B": 0.0, "C": 0.3, "D": 0.1, "E": -0.15}
PRECISION = {"A": 1.0, "B": 0.8, "C": 1.2, "D": 0.9, "E": 1.1}
RATERS = {item: [f"{item}-{name}" for name in SEVERITY] for item in SLOPES}
SCORES = 4
VARIANTS = {
    "base": {},
    "paper's prior": {"prior": "paper"},
    "larger Bayes constants": {"prior": "paper", "bayes_raters": 2, "bayes_classes": 2},
    "partial credit": {"item_model": "pcm"},
    "graded": {"item_model": "grm"},
    "normal": {"link": "probit"},
    "fewer classes": {"classes": 3},
    "more classes": {"classes": 5},
    "unequal": {"distances": "unequal"},
}
UNEQUAL = np.array([0, 0.7, 2.0, 3])


class Truth:
    def __init__(self, item_model="gpcm", link="logit", classes=SCORES, distances="equal", **_):
        self.item_model, self.link, self.classes = item_model, link, classes
        self.locations = UNEQUAL if distances == "unequal" else np.arange(classes)

    def item(self, item):
        a = 2.0 if self.item_model == "pcm" else SLOPES[item]
        return a, a * (np.linspace(-1, 1, self.classes - 1) + (SLOPES[item] - 2) / 2)

    def rater(self, rater):
        d = (3.2 if self.link == "logit" else 1.9) * PRECISION[rater[-1]]
        return d, np.arange(1, SCORES) * self.classes / SCORES - 0.5 + SEVERITY[rater[-1]]

    def score_shares(self, item, rater, true):
        return twin.sdt_scores(*self.rater(rater), self.locations[true], self.link)

    def class_shares(self, item, theta):
        return twin.class_shares(*self.item(item), theta, self.item_model)

    def ratings(self, examinees=EXAMINEES):
        return read_ratings(twin.draw(examinees, SLOPES, RATERS, self.score_shares, self.class_shares))


def assert_recovered(estimate, se, truth, typical_error):
    """Errors are small, and of the size that the standard errors claim."""
    error = np.ravel(estimate) - np.ravel(truth)
    assert np.sqrt(np.mean(error**2)) < typical_error
    assert np.abs(error / np.ravel(se)).max() < 4


def assert_items_recovered(items, truth):
    curves = items[items["item"].isin(SLOPES) & ~items["parameter"].str.startswith("size")]
    expected = np.concatenate([np.hstack(truth.item(item)) for item in curves["item"].unique()])
    assert_recovered(curves["estimate"], curves["se"], expected, 0.25)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.slow
def test_an_sdt_variant_recovers_its_items_and_raters(variant):
    truth = Truth(**VARIANTS[variant])
    fitted = fit(truth.ratings(), **VARIANTS[variant])
    assert fitted.converged
    assert_items_recovered(fitted.items, truth)
    for item in fitted.estimates.items.values():
        humans, names = item.humans, fitted.labelled(item.humans.panel.units)["rater"]
        expected = [np.r_[np.log(d), t] for d, t in map(truth.rater, names)]
        assert_recovered(humans.estimate[:, :SCORES], humans.covariance.standard_errors()[:, :SCORES], expected, 0.08)
        if variant == "unequal":
            np.testing.assert_allclose(humans.layer.distances(humans.estimate).mean(axis=0), np.diff(UNEQUAL), atol=0.1)


def test_the_patz_model_recovers_tau_and_phi():
    def parameters(rater):
        return 1.8 * PRECISION[rater[-1]], SEVERITY[rater[-1]]

    def score_shares(item, rater, true):
        return twin.patz_scores(*parameters(rater), true, SCORES)

    fitted = fit(read_ratings(twin.draw(EXAMINEES, SLOPES, RATERS, score_shares, Truth().class_shares)))
    patz, expected = fitted.patz, np.array([parameters(rater) for rater in fitted.patz["rater"]])
    for name, truth, typical_error in zip(("tau", "phi"), expected.T, (0.12, 0.03), strict=True):
        assert_recovered(patz[name], (patz[f"{name}_high"] - patz[f"{name}_low"]) / 3.92, truth, typical_error)
    assert_items_recovered(fitted.labelled(fitted.patz_estimates().item_parameters), Truth())


@pytest.mark.parametrize("item_model", ["gpcm", "pcm", "grm"])
def test_multiple_choice_items_identify_one_essays_curves_and_keep_their_own_slopes(item_model):
    truth = Truth(item_model)
    keyed = {f"q{number}": (0.7 + 0.15 * number, [np.cos(number)]) for number in range(10)}
    table = twin.draw(
        EXAMINEES,
        ["two", *keyed],
        RATERS | {item: ["key"] for item in keyed},
        lambda item, rater, true: np.eye(2)[true] if item in keyed else truth.score_shares(item, rater, true),
        lambda item, theta: (
            twin.class_shares(*keyed[item], theta) if item in keyed else truth.class_shares(item, theta)
        ),
    )
    fitted = fit(read_ratings(table, multiple_choice=tuple(keyed)), item_model=item_model)
    assert_items_recovered(fitted.items, truth)
    rows = fitted.items.query("item != 'two' and parameter in ['a', 'b1']")
    assert_recovered(rows["estimate"], rows["se"], [np.hstack(keyed[item]) for item in rows["item"].unique()], 0.12)
    assert fitted.examinees["theta"].notna().all()
    assert set(monitor(fitted).raters["rater"]) == set(RATERS["two"])


def test_the_facets_model_recovers_its_steps_severities_and_spread():
    steps, severity = {"one": [-2, 0.3, 1.5], "two": [-1, 1]}, {name: 2 * one for name, one in SEVERITY.items()}
    pairs = {f"{item} {rater}": np.add(steps[item], severity[rater]) for item in steps for rater in severity}
    table = twin.draw(
        EXAMINEES,
        pairs,
        {pair: [pair.split()[1]] for pair in pairs},
        lambda pair, rater, true: np.eye(4)[true],
        lambda pair, theta: twin.class_shares(1.7, pairs[pair], theta),
    )
    facets = fit_facets(read_ratings(table.assign(item=table["item"].str[:3]), scales={"one": "1-4", "two": "1-3"}))
    assert facets.converged
    assert facets.parameters == 1 + 5 + 4
    assert facets.spread == pytest.approx(1.7, abs=0.08)
    np.testing.assert_allclose(facets.raters["severity"], list(severity.values()), atol=0.07)
    np.testing.assert_allclose(facets.items["difficulty"], steps["one"] + steps["two"], atol=0.12)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["normal", "fewer classes", "more classes", "unequal"])
def test_aic_prefers_the_variant_that_made_the_ratings(variant):
    ratings = Truth(**VARIANTS[variant]).ratings(1000)
    comparison = compare({"usual": fit(ratings), "true": fit(ratings, **VARIANTS[variant])})
    models = comparison.models
    assert models.at[1, "valid"] == "yes"
    assert models.at[1, "aic_change"] < 0
    assert comparison.recommendation.settings in ({}, VARIANTS[variant])
    assert (comparison.recommendation.verdict == "unknown") == (variant == "unequal")  # which gives no flags
