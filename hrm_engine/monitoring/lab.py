"""What a rater with a given d and criteria would do: the paper's Figure 2, their scores, and their agreement."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.classical.statistics import table_agreement
from hrm_engine.model.sdt import SignalDetection, even_criteria
from hrm_engine.monitoring.effects import CRITERIA_EFFECTS, Scoring, weigh
from hrm_engine.monitoring.review import Review
from hrm_engine.ratings.record import Scale
from hrm_engine.settings import Settings
from hrm_engine.simulate import standard_effect

PRACTICE_D = 3.8  # the mean on the paper's first item
MARGIN = 1.5  # classes shown beyond the lowest and the highest; a criterion further out is drawn there


class Perception(NamedTuple):
    """Figure 2, on an axis in classes: the paper's perceptions divided by d."""

    curves: pd.DataFrame  # level, x, density
    criteria: pd.DataFrame  # x, typical, c
    scores: tuple[str, ...]
    d: float


@dataclass(frozen=True, eq=False)
class Bench:
    """An item and its typical rater. A rater is a row (log d, t_1 .. t_K-1)."""

    scoring: Scoring
    scale: Scale
    typical: np.ndarray

    @property
    def reach(self) -> tuple[float, float]:
        return -MARGIN, len(self.scoring.sizes) - 1 + MARGIN

    def perception(self, rater: np.ndarray) -> Perception:
        classes, d = len(self.scoring.sizes), float(np.exp(rater[0]))
        edges = np.linspace(*self.reach, 40 * classes + 121)
        density = np.diff(self.scoring.layer.cumulative(np.r_[rater[0], edges]), axis=0) / np.diff(edges)[:, None]
        levels = self.scale.labels if classes == len(self.scale) else [str(m + 1) for m in range(classes)]
        x = (edges[1:] + edges[:-1]) / 2
        curves = pd.DataFrame(
            {"level": np.repeat(levels, len(x)), "x": np.tile(x, classes), "density": density.T.ravel()}
        )
        criteria = {"x": rater[1:].clip(*self.reach), "typical": self.typical[1:].clip(*self.reach), "c": d * rater[1:]}
        return Perception(curves, pd.DataFrame(criteria), self.scale.labels, d)

    def scores(self, rater: np.ndarray) -> pd.DataFrame:
        """score, share, typical."""
        share, usual = self.scoring.shares(np.array([rater, self.typical]))
        return pd.DataFrame({"score": self.scale.labels, "share": share, "typical": usual})

    def agreement(self, rater: np.ndarray) -> dict[str, float]:
        """With the typical rater as a second reader, over very many responses."""
        table = (self.scoring.by_class(self.typical) * self.scoring.sizes) @ self.scoring.by_class(rater).T
        return table_agreement(table.clip(min=0), self.scale.points)

    def effects(self, rater: np.ndarray, rules: Settings) -> list[str]:
        """The flags that this rater would get, given enough ratings."""
        if self.scoring.shares(rater).max() > 0.99 > self.scoring.shares(self.typical).max():
            return ["one_score"]
        evidence = weigh(rater[None, None], self.typical[None, None], self.scoring, rules)
        if evidence.low_precision[0]:
            return ["low_precision"]
        found = dict(zip(CRITERIA_EFFECTS, evidence.criteria[0], strict=True))
        found["skipped_score"] = evidence.skipped[0].max(initial=0)
        return [effect for effect, chance in found.items() if chance > 0.5]

    def presets(self) -> dict[str, np.ndarray]:
        """The typical rater with each effect that the scale has room for."""
        scores, presets = len(self.scale), {}
        spread = ("central_tendency", "extreme_scores", "range_restriction") if scores > 2 else ()
        for name in ("lenient", "severe", *spread, "low_precision"):
            effect = standard_effect(name, scores)
            presets[name] = self.typical + np.r_[np.log(effect.precision), np.broadcast_to(effect.shift, scores - 1)]
        if scores > 2:
            skipper, band = self.typical.copy(), slice(scores // 2, scores // 2 + 2)
            skipper[band] = skipper[band].mean() + np.array([-0.05, 0.05])
            presets["skipped_score"] = skipper
        presets["one_score"] = np.r_[self.typical[0], np.where(np.arange(scores - 1) < scores // 2, *self.reach)]
        return presets


def practice_bench(scores: int) -> Bench:
    """A made-up item scored from 1, with most responses in the middle and a typical rater on the intersection lines."""
    points = np.arange(1.0, scores + 1)
    sizes = np.exp(-(np.linspace(-1.3, 1.3, scores) ** 2) / 2)
    scoring = Scoring(SignalDetection(np.ones((1, scores), bool), scores), sizes / sizes.sum(), points)
    scale = Scale(tuple(points), tuple(f"{point:g}" for point in points))
    return Bench(scoring, scale, np.r_[np.log(PRACTICE_D), even_criteria(scores, scores)])


def real_rater(review: Review, item: str, rater: str) -> tuple[Bench, np.ndarray] | None:
    """A rater's estimates, and the item with their own group's typical rater; None where d cannot be estimated."""
    found = review.locate(item, rater)
    if found is None or not found[0].has_d[found[1]]:
        return None
    panel, unit = found
    return Bench(panel.item.scoring, panel.item.scale, panel.typical[unit]), panel.raters.estimate[unit]
