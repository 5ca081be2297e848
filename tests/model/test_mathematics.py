"""Gradients against finite differences, and the likelihood against its slow twin, for every layer and prior."""

from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr

from hrm_engine import fit, read_ratings
from hrm_engine.model.items import START_A, PartialCredit, even_nodes, node_weights
from hrm_engine.model.layer import Layer, LogTable
from hrm_engine.model.links import LINKS
from hrm_engine.model.panels import make_panels
from hrm_engine.model.recipe import patz_raters, sdt_raters
from hrm_engine.model.stages import rated_model
from hrm_engine.psychometrics.facets_model import FacetsModel
from hrm_engine.simulate import PAPER_ITEMS
from tests.model import twin

SCALES = {"long": 5, "short": 3, "pass": 2, "key": 2}
CASES = {
    "pooled": {},
    "paper": {"prior": "paper"},
    "none": {"prior": "none"},
    "bayes constants": {"prior": "paper", "bayes_raters": 4, "bayes_classes": 2.5},
    "partial credit": {"item_model": "pcm"},
    "graded": {"item_model": "grm"},
    "normal, pooled": {"link": "probit"},
    "normal, paper": {"link": "probit", "prior": "paper"},
    "unequal": {"distances": "unequal", "prior": "paper"},
    "unequal, normal, 4 classes": {"distances": "unequal", "prior": "none", "link": "probit", "classes": 4},
    "2 classes": {"classes": 2},
    "6 classes, graded": {"classes": 6, "item_model": "grm", "prior": "paper"},
    "patz": {"prior": "paper", "patz": True},
    "patz, no prior": {"prior": "none", "patz": True},
    "one item": {"only": "long"},
}


@cache
def awkward_ratings(validity=True, only=None):
    """A scale per item, missing items, one to three reads, a key, and raters who leave out an end or an inner score."""
    rng = np.random.default_rng(3)
    rows = [
        (f"E{examinee}", item, rater, rng.integers(scores) + 1, None, None)
        for examinee in range(16)
        for item, scores in SCALES.items()
        if rng.random() < 0.85
        for rater in (["key"] if item == "key" else rng.permutation(list("ABCD"))[: rng.integers(1, 4)])
    ]
    if validity:
        rows += [
            (f"V{true}", "long", rater, rng.integers(5) + 1, "validity", true) for true in (2, 5) for rater in "AB"
        ]
    table = pd.DataFrame(rows, columns=["examinee", "item", "rater", "score", "read", "true_score"])
    for rater, unused, instead in [("A", 1, 2), ("B", 3, 4), ("C", 5, 4)]:
        table.loc[(table["item"] == "long") & (table["rater"] == rater) & (table["score"] == unused), "score"] = instead
    table = table[table["item"] == only] if only else table
    scales = {item: f"1-{SCALES[item]}" for item in table["item"].unique()}
    return read_ratings(table, scales=scales, multiple_choice=() if only else ("key",))


def model_and_point(patz=False, only=None, **options):
    """The point is away from any optimum, where a wrong gradient cannot hide near zero."""
    ratings = awkward_ratings("classes" not in options, only)
    settings = ratings.settings.replace(**options)
    panels, recipe = make_panels(ratings, settings), patz_raters if patz else sdt_raters
    model = rated_model(panels.humans, list(panels.keyed.values()), settings, recipe, len(panels.keyed))
    vector = model.start + np.random.default_rng(7).uniform(-0.15, 0.15, len(model.start))
    return ratings, settings, panels, model, vector


def coded(ratings):
    codes = {name: ratings.codes(name) for name in ("examinee", "item", "rater")}
    return ratings.table[["level", "true_level"]].assign(**codes)


@pytest.mark.parametrize("case", CASES)
def test_gradient_matches_central_differences(case):
    *_, model, vector = model_and_point(**CASES[case])
    directions = np.random.default_rng(1).normal(size=(len(vector), 5))  # a wrong element shows along each of them
    numeric = twin.numeric_gradient(lambda step: model.at(vector + directions @ step).log_posterior, np.zeros(5))
    np.testing.assert_allclose(model.at(vector).gradient @ directions, numeric, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_each_layers_information_is_the_slope_of_its_gradient(case):
    *_, model, vector = model_and_point(**CASES[case])
    part, at = model.parts[0], model.at(vector).parts[0]
    rows = at.units[:, : model.places[0].width]
    for layer, values, counts in ((part.raters, rows, at.rater_counts), (part.item, at.item, at.item_counts)):
        by_differences = Layer.information(layer, values, counts)
        np.testing.assert_allclose(layer.information(values, counts), by_differences, rtol=1e-4, atol=1e-4)
        table = layer.table(values)
        np.testing.assert_allclose(table.gradient(counts), LogTable.gradient(table, counts), atol=1e-9)


def test_examinees_with_the_same_raters_and_scores_are_counted_once_to_the_same_effect():
    table = awkward_ratings(validity=False).table[["examinee", "item", "rater", "score"]]
    thrice = pd.concat(table.assign(examinee=copy + table["examinee"].astype(str)) for copy in "xyz")
    models = []
    for rows in (table, thrice):
        ratings = read_ratings(rows, multiple_choice=("key",))
        panels = make_panels(ratings, ratings.settings)
        models.append(rated_model(panels.humans, list(panels.keyed.values()), ratings.settings, sdt_raters, 1))
    one, three = (model.at(models[0].start) for model in models)
    assert models[1].patterns == models[0].patterns == 16
    assert three.log_likelihood == pytest.approx(3 * one.log_likelihood)
    np.testing.assert_allclose(three.expected.raters[0], 3 * one.expected.raters[0])


@pytest.mark.parametrize("case", CASES)
def test_likelihood_equals_the_sum_over_all_class_patterns(case):
    ratings, settings, panels, model, vector = model_and_point(**CASES[case])
    point, rows, shifts, items = model.at(vector), {}, defaultdict(float), {}
    codes = [*(panel.item for panel in panels.humans), *panels.keyed]
    for code, part, at in zip(codes, model.parts, point.parts, strict=True):
        items[code] = list(part.item.named(at.item).values()) or [START_A, *at.item]
    for panel, part, place, at in zip(panels.humans, model.parts, model.places, point.parts, strict=False):
        reported = part.raters.complete(at.units[:, : place.width])[0]
        for rater, row, whole in zip(panel.units["rater"], reported, at.units, strict=True):
            rows[panel.item, rater], shifts[panel.item, rater] = row, whole[place.width :].sum()

    def score_shares(item, rater, true):
        scores = SCALES[ratings.labels("item")[item]]
        if item in panels.keyed:
            return np.eye(scores)[true]
        row = rows[item, rater]
        if CASES[case].get("patz"):
            return twin.patz_scores(np.exp(row[0]), row[1], true, scores)
        distances = np.exp(np.r_[0, row[scores:]]) if settings.distances == "unequal" else np.ones(30)
        return twin.sdt_scores(np.exp(row[0]), row[1:scores], distances[:true].sum() / distances.mean(), settings.link)

    def classes(item, theta):
        return twin.class_shares(items[item][0], items[item][1:], theta, settings.item_model)

    assert any(shifts.values()) == (settings.prior == "pooled")
    slow = twin.log_likelihood(coded(ratings), score_shares, classes, model.nodes, shifts)
    assert point.log_likelihood == pytest.approx(slow, abs=1e-6)


def test_the_awkward_ratings_leave_scores_unused():
    _, _, _, model, vector = model_and_point(prior="paper", only="long")
    criteria = model.parts[0].raters.complete(model.places[0].of(vector))[0][:, 1:]
    assert (criteria[0, 0], criteria[1, 1], criteria[2, 3]) == (-np.inf, criteria[1, 2], np.inf)


def test_bayes_constants_add_the_papers_pseudo_counts():
    *_, model, vector = model_and_point(prior="paper", bayes_raters=4, bayes_classes=2.5)
    point, expected = model.at(vector), 0.0
    for part, at in zip(model.parts, point.parts, strict=True):
        classes = at.item_table.log_p.shape[1]
        expected += 2.5 / classes * node_weights(model.nodes) @ at.item_table.log_p.sum(axis=1)
        for counts, log_p in zip(part.reads.frequencies, at.rater_table.log_p, strict=True):
            expected += 4 / classes * (counts / counts.sum()) @ log_p.sum(axis=1)
    assert point.log_posterior - point.log_likelihood == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"prior": "paper"}, {"item_model": "grm", "link": "probit"}])
def test_a_fit_by_stages_reports_the_likelihood_of_the_whole_model(options):
    ratings = awkward_ratings()
    fitted = fit(ratings, traits="separate", **options)
    items = {code: list(layer.named(values).values()) for code, (layer, values) in fitted.estimates.item_layers.items()}

    def score_shares(item, rater, true):
        if item not in fitted.estimates.items:
            return np.eye(2)[true]
        humans = fitted.estimates.items[item].humans
        row = humans.estimate[list(humans.panel.units["rater"]).index(rater)]
        return twin.sdt_scores(np.exp(row[0]), row[1:], true, fitted.settings.link)

    def classes(item, theta):
        return twin.class_shares(items[item][0], items[item][1:], theta, fitted.settings.item_model)

    slow = twin.log_likelihood(coded(ratings), score_shares, classes, fitted.estimates.nodes)
    assert fitted.log_likelihood == pytest.approx(slow, abs=1e-6)


def test_the_facets_model_matches_its_twin_and_central_differences():
    ratings = awkward_ratings()
    panels, raters = make_panels(ratings, ratings.settings), len(ratings.labels("rater"))
    model = FacetsModel.of(panels, raters)
    vector = np.random.default_rng(7).normal(0, 0.4, model.size)
    log_likelihood, gradient, _ = model.at(vector)
    np.testing.assert_allclose(gradient, twin.numeric_gradient(lambda point: model.at(point)[0], vector), atol=1e-6)

    spread, steps, severity = model.values(vector)

    def chance(read, theta):
        scores, rater = SCALES[ratings.labels("item")[read.item]], raters if read.item in panels.keyed else read.rater
        return twin.class_shares(spread, steps[read.item, : scores - 1] + severity[rater], theta)[read.level]

    slow = 0.0
    for _, own in coded(ratings).query("true_level < 0").groupby("examinee"):
        reads = list(own.itertuples())
        slow += np.log(node_weights(model.nodes) @ [np.prod([chance(read, q) for read in reads]) for q in model.nodes])
    assert log_likelihood == pytest.approx(slow, abs=1e-8)


@pytest.mark.parametrize(("link", "expected"), [("logit", -60 + np.log1p(-np.exp(-1))), ("probit", log_ndtr(-60))])
def test_a_band_far_out_in_either_tail_keeps_its_probability(link, expected):
    log_p, upper, lower = LINKS[link].bands(np.array([[[60.0, -61.0], [61.0, -60.0]]]))
    np.testing.assert_allclose(log_p[0, 1], expected)
    assert np.isfinite([upper, lower]).all()


@pytest.mark.parametrize(
    ("item", "published"), [(0, [0.16, 0.18, 0.27, 0.25, 0.14]), (1, [0.07, 0.15, 0.36, 0.31, 0.11])]
)
def test_table_1s_class_sizes_follow_from_its_a_and_b_on_11_gauss_hermite_nodes(item, published):
    nodes, weights = np.polynomial.hermite_e.hermegauss(11)
    table = PartialCredit(nodes, np.ones(5)).curves(np.r_[PAPER_ITEMS[item].a, PAPER_ITEMS[item].b])
    np.testing.assert_allclose(weights @ np.exp(table.log_p) / weights.sum(), published, atol=0.005)


def test_the_even_nodes_serve_for_table_1s_sharper_item():
    def sizes(count):
        table = PartialCredit(even_nodes(count), np.ones(5)).curves(np.r_[PAPER_ITEMS[1].a, PAPER_ITEMS[1].b])
        return node_weights(even_nodes(count)) @ np.exp(table.log_p)

    np.testing.assert_allclose(sizes(31), sizes(2001), atol=1e-4)
