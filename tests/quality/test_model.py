import numpy as np
import pandas as pd
import pytest
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from hrm_engine.quality.model import quality_of
from hrm_engine.quality.responses import Responses
from hrm_engine.quality.traits import Precision

KEYS = ["examinee", "item"]


def dense_reml(table):
    score = table["score"].to_numpy()
    kernels = [np.equal.outer(*[table[name].to_numpy(int)] * 2) for name in ("examinee", "rater")]
    kernels.append(np.eye(len(score)))

    def deviance(variances):
        factor = cho_factor(np.tensordot(variances, kernels, 1))
        weights = cho_solve(factor, np.ones(len(score)))
        rest = score - weights @ score / weights.sum()
        return 2 * np.log(np.diag(factor[0])).sum() + np.log(weights.sum()) + rest @ cho_solve(factor, rest)

    return minimize(deviance, [0.5, 0.1, 0.3], bounds=[(1e-5, 9)] * 3).x


@pytest.mark.parametrize("design", [{"raters": 2}, {"raters": 8}, {"raters": 50}, {"raters": 6, "second": 0.3}])
def test_variances_match_reml_with_dense_matrices(marked, read, design):
    table = marked(examinees=80, **design)
    # The degrees of freedom are approximate, which costs under a hundredth of the scores' variance.
    np.testing.assert_allclose(quality_of(read(table)).components[:, 0], dense_reml(table), atol=0.01)


def test_variances_match_lme4s(shared, real, read):
    for name, rows in pd.read_csv(shared / "reference" / "variances.lme4.csv").groupby("data"):
        ratings = read(real(name))
        ours = quality_of(ratings).components.T[ratings.labels("item").get_indexer(rows["item"])]
        np.testing.assert_allclose(ours, rows[["examinee", "rater", "residual"]], atol=0.004)


def test_precision_is_the_inverse_of_its_covariance():
    rng = np.random.default_rng(0)
    unique, owner, factors = rng.uniform(0.2, 1, 9), rng.integers(3, size=9), rng.normal(size=(2, 9))
    inverse = np.linalg.inv(np.diag(unique) + factors.T @ factors * np.equal.outer(owner, owner))
    precision = Precision(unique, owner, *factors)
    np.testing.assert_allclose(precision @ np.arange(9.0), inverse @ np.arange(9))
    np.testing.assert_allclose(precision.diagonal(), np.diag(inverse))


def errors(table, ratings):
    both = Responses(ratings).table().merge(table.drop_duplicates(KEYS))
    return both["fair_score"] - both["truth"], both["fair_se"]


@pytest.mark.parametrize("design", [{}, {"items": 4}, {"items": 4, "second": 0.2}, {"items": 3, "raters": 600}])
def test_fair_se_is_the_size_of_the_fair_scores_error(marked, read, design):
    table = marked(examinees=1500, **design)
    error, se = errors(table, read(table))
    assert (error / se).std() == pytest.approx(1, abs=0.08)


def test_other_traits_improve_a_fair_score_and_halo_is_not_taken_for_quality(marked, read):
    table = marked(examinees=1500, items=5)
    alone = table[table["item"] == "t0"]
    assert errors(alone, read(table))[0].std() < 0.92 * errors(alone, read(alone))[0].std()
    loadings = quality_of(read(table)).loadings
    np.testing.assert_allclose(loadings.halo**2, 0.09 / (0.18 + 1 / 12), atol=0.06)
    np.testing.assert_allclose(loadings.response**2, 0.73 / 0.82, atol=0.04)


def test_an_items_scale_does_not_change_what_it_says_of_the_others(marked, read):
    table = marked(items=3)
    stretched = table.assign(score=table["score"] * np.where(table["item"] == "t2", 10, 1))
    plain = Responses(read(table, scales={"t2": "1-9"})).table()
    other = Responses(read(stretched, scales={"t2": "10-90 by 10"})).table()
    np.testing.assert_allclose(other["fair_score"] / np.where(other["item"] == "t2", 10, 1), plain["fair_score"])


def leans(ratings):
    quality = quality_of(ratings)
    return pd.Series(quality.lean).groupby(ratings.labels("rater")[quality.design.cell_rater]).mean()


def test_a_weak_caseload_is_not_taken_for_severity(marked, read):
    table = marked(examinees=3000, second=0.2, caseload=-1.0)
    assert (leans(read(table)) - table.groupby("rater")["lean"].first()).abs().max() < 0.2


def test_in_a_bank_of_prompts_a_lean_is_learned_from_all_of_them(marked, read):
    table = marked(examinees=3000, raters=30)
    table["item"] = table["examinee"].astype(int) % 100
    assert (leans(read(table)) - table.groupby("rater")["lean"].first()).std() < 0.08


def test_unlinked_teams_keep_their_difference_until_validity_papers_link_them(marked, read):
    one, other = marked(leans=0), marked(seed=1, leans=0)
    other = other.assign(examinee="x" + other["examinee"], rater="x" + other["rater"], score=other["score"] + 1)
    table = pd.concat([one, other])
    assert leans(read(table)).abs().max() < 0.25  # and not the half point that would even them out
    papers = pd.DataFrame({"examinee": [f"v{n}" for n in range(20)], "true_score": np.arange(20) % 4 + 3})
    papers = papers.merge(table[["item", "rater"]].drop_duplicates(), how="cross")
    linked = read(pd.concat([table, papers.assign(score=papers["true_score"] + papers["rater"].str.startswith("x"))]))
    np.testing.assert_allclose(leans(linked), np.where(leans(linked).index.str.startswith("x"), 0.5, -0.5), atol=0.15)
    assert len(Responses(linked).table()) == 800


def test_reference_raters_set_the_standard(marked, read):
    table = marked()
    free, led = leans(read(table)), leans(read(table, reference_raters=["3"]))
    np.testing.assert_allclose(led, free - free["3"], atol=1e-9)
