"""Each item's scale: as the user states it, or as the scores show it once slips and codes are set aside."""

import math
import re
from typing import Any

import numpy as np

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.record import Scale
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

BANDS = 10
_SLIPS = 0.005  # a smaller share of half points may be slips
MISSING_NUMBERS = (-999, -99, -9, -1, 9, 99, 999, 9999)
_DECIMAL = r"(-?\d{1,9}(?:[.,]\d+)?)"
_RANGE = re.compile(rf"{_DECIMAL}\s*(?:-|–|to|\.\.)\s*{_DECIMAL}(?:\s+by\s+{_DECIMAL})?")


def parse_scale(text: str) -> Scale:
    """A scale from "0-3", "1-5 by 0.5", "1 < 3 < 5" or "low < medium < high"."""
    if match := _RANGE.fullmatch(text.strip()):
        low, high, step = (float(part.replace(",", ".")) for part in match.groups("1"))
        return even_scale(low, high, step)
    labels = [label.strip() for label in text.split("<" if "<" in text else ",")]
    limits.check(len(labels), limits.SCALE_POINTS, "points on a scale", "Group the scores into bands.")
    points = cells.numbers(cells.index(labels))
    if np.isnan(points).any():
        points = np.arange(1.0, len(labels) + 1)
    distinct = len({label.casefold() for label in labels} - {""})
    if len(labels) < 2 or distinct < len(labels) or (np.diff(points) <= 0).any():
        raise InputError(
            f"{quoted([text])} is not a scale. Give two or more scores, lowest first, "
            "as in '0-3', '1-5 by 0.5' or 'low < medium < high'."
        )
    return Scale(tuple(points.tolist()), tuple(labels))


def scale_text(scale: Scale) -> str:
    """The inverse of `parse_scale`."""
    steps = np.diff(scale.points).round(9)
    if scale.labels != tuple(f"{point:g}" for point in scale.points) or (steps != steps[0]).any():
        return " < ".join(scale.labels)
    ends = (" to " if scale.points[0] < 0 else "-").join([scale.labels[0], scale.labels[-1]])
    return ends if steps[0] == 1 else f"{ends} by {steps[0]:g}"


def even_scale(low: float, high: float, step: float = 1.0, of: str = "") -> Scale:
    steps = (high - low) / step if step > 0 else 0.0
    if not 0 < steps < np.inf or round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
        raise InputError(
            f"A scale cannot run from {low:g} to {high:g} in steps of {step:g}. "
            "Give the lowest score and then the highest, as in 1-5."
        )
    limits.check(
        round(steps) + 1,
        limits.MARKS,
        f"points on the scale {low:g}-{high:g}{of}",
        "If these are rubric scores, state the scale; if not, ignore their column.",
    )
    points = (low + step * np.arange(round(steps) + 1)).round(9) + 0.0
    return Scale(tuple(points.tolist()), tuple(f"{point:g}" for point in points))


def banded(scale: Scale, most: int | None) -> Scale:
    """The scale that the model sees: at most `most` bands of equal width, the last of which may hold one mark more."""
    if len(scale) <= (most or limits.SCALE_POINTS):
        return scale
    width = max(2, math.ceil((len(scale) - 1) / (most or BANDS)))
    starts = range(0, max(len(scale) - 1, width + 1), width)
    step = (scale.points[-1] - scale.points[0]) / (len(scale) - 1)
    if not np.allclose(np.diff(scale.points), step):
        raise InputError(f"The scale {scale_text(scale)} has uneven steps, so it cannot be cut into bands.")
    ends = [*(start - 1 for start in starts[1:]), len(scale) - 1]
    dash = " to " if scale.points[0] < 0 else "-"
    labels = [dash.join(dict.fromkeys([scale.labels[a], scale.labels[b]])) for a, b in zip(starts, ends, strict=True)]
    points = [round(scale.points[start] + step * (width - 1) / 2, 9) for start in starts]
    return Scale(tuple(points), tuple(labels), scale)


def stated_scale(item: str, settings: Settings) -> Scale | None:
    return parse_scale(text) if (text := stated_text(item, settings)) else None


def stated_text(item: str, settings: Settings) -> str | None:
    every = "{:f} to {:f}".format(*settings.scale) if settings.scale else settings.scales.get("*")
    return settings.scales.get(item) or (None if settings.scale and item in settings.multiple_choice else every)


def scale_settings(text: str, others: dict[str, str]) -> dict[str, Any]:
    """The settings that put every item on this scale, but for the `others`."""
    points = parse_scale(text).points
    ends = (points[0], points[-1]) if is_range(text) else None
    return {"scale": ends, "scales": others | ({} if ends else {"*": text})}


def is_range(text: str) -> bool:
    """Whether a scale is stated by its ends alone, as "1-5"."""
    return bool((found := _RANGE.fullmatch(text.strip())) and not found[3])


def range_scale(text: str, values: np.ndarray, counts: np.ndarray, settings: Settings) -> Scale:
    """The scale between stated ends: it has half points if the scores do, unless those are so few as to be slips."""
    low, high = (float(end.replace(",", ".")) for end in re.findall(_RANGE, text)[0][:2])
    inside = (values >= low) & (values <= high)
    share = counts[inside & ((values - low) % 1 == 0.5)].sum() / max(1, counts[inside].sum())
    halves = (high - low) % 1 == 0.5 or share > {"auto": _SLIPS, "keep": 0, "drop": 1}[settings.half_points]
    wide = high - low >= limits.SCALE_POINTS and not (high - low) % (step := _step(values[inside], counts[inside]))
    return even_scale(low, high, 0.5 if halves else step if wide else 1)


def seen_scale(item: str, values: np.ndarray, counts: np.ndarray, settings: Settings) -> Scale | None:
    """The scale of an item whose distinct `values`, rising, were given `counts` times; None if they show no scale."""
    of = f" of item {quoted([item])}"
    if marks := _marks(values, counts, of):
        return marks
    regular = values * 2 % 1 == 0
    if counts[~regular].sum() > max(1, 0.2 * counts.sum()):
        raise InputError(
            f"Item {quoted([item])} has scores such as {values[~regular][0]:g}, which are not whole or half points. "
            "Name the raters that are engines, or state the scale, as in '1-5 by 0.25' or '0-1 by 0.01'."
        )
    values, counts = values[regular], counts[regular]
    if len(values) < 2:
        return None
    step = _step(values, counts)
    run = _main_run(values, counts, step)
    values, counts = values[run], counts[run]
    apart = 0.5 if _has_half_points(item, values, counts, settings) else step
    values = values[(values - values[counts.argmax()]) % apart == 0]
    return even_scale(values[0], values[-1], apart, of) if len(values) > 1 else None


def _marks(values: np.ndarray, counts: np.ndarray, of: str) -> Scale | None:
    """Marks out of 50 or 100, if these are such. Gaps are usual among them, and 9 and 99 are marks like any other."""
    usual = ~np.isin(values, MISSING_NUMBERS)
    if usual.sum() < 8:
        return None
    low, high = np.quantile(values[usual], [0.02, 0.98], weights=counts[usual], method="inverted_cdf")
    if high <= 30 or high - low < 12 or _step(values, counts) > 1:
        return None
    kept = (values >= (0 if low >= 0 else 1.5 * low)) & (values <= min(1.5 * high, 100 if high <= 100 else np.inf))
    values = values[kept]
    step = 0.5 if (values % 1 == 0.5).any() and (values * 2 % 1 == 0).all() else 1
    if values[-1] - values[0] < limits.SCALE_POINTS and not (values % 1).any():  # short enough to need no bands
        return even_scale(values[0], values[-1], step, of)
    return even_scale(5 * math.floor(values[0] / 5), 5 * math.ceil(values[-1] / 5), step, of)


def _has_half_points(item: str, values: np.ndarray, counts: np.ndarray, settings: Settings) -> bool:
    halves = values % 1 == 0.5
    number = int(counts[halves].sum())
    if number and settings.half_points == "auto" and number < _SLIPS * counts.sum():
        raise Ambiguity(
            f"Item {quoted([item])} has {counted(number, 'half point')} among {counted(counts.sum(), 'score')}. "
            "Are half points allowed?",
            [Choice("No: leave them out as slips", {"half_points": "drop"}), Choice("Yes", {"half_points": "keep"})],
        )
    return number > 0 and settings.half_points != "drop"


def _step(values: np.ndarray, counts: np.ndarray) -> int:
    """1, unless the scores clearly go in larger steps, as 0, 5, 10 or 2, 4, 6 do."""
    common = values[(counts >= 0.01 * counts.sum()) & ~np.isin(values, MISSING_NUMBERS)]
    if len(common) < 3 or (common % 1).any():
        return 1
    step = int(np.gcd.reduce(np.diff(common).astype(np.int64)))
    between = counts[((values - common[0]) % step != 0) & ~np.isin(values, MISSING_NUMBERS)].sum()
    return step if between <= 1 and (step >= 5 or counts.sum() >= 100) else 1


def _main_run(values: np.ndarray, counts: np.ndarray, step: float) -> slice:
    """The values that hang together around the commonest; the rest are slips or missing codes."""
    mode = int(np.argmax(np.where(np.isin(values, MISSING_NUMBERS), 0, counts)))
    high = mode + _reach(values[mode:], counts[mode:], counts.sum(), step, values[mode] - values[0])
    low = mode - _reach(values[mode::-1], counts[mode::-1], counts.sum(), step, values[high] - values[mode])
    if values[low] == -1 and values[high] > 1:  # -1 is a score only on a scale centred on 0
        low += 1
    return slice(low, high + 1)


def _reach(values: np.ndarray, counts: np.ndarray, total: int, step: float, behind: float) -> int:
    """How many values, walking outward from the first, come before a gap that no real scale would leave."""
    for at in range(len(values) - 1):
        gap = abs(values[at + 1] - values[at]) / step
        width = (abs(values[at] - values[0]) + min(behind, limits.SCALE_POINTS * step)) / step
        beyond = counts[at + 1 :].sum()
        code = values[at + 1] in MISSING_NUMBERS and (gap > 2 or (gap > 1 and counts[at] >= 10))
        far = gap > max(width, 5) and beyond <= max(1, 0.2 * total)
        sudden = gap > 1 and counts[at] >= 20 * counts[at + 1] and beyond <= max(1, 0.01 * total) and width >= 1
        if code or far or sudden:
            return at
    return len(values) - 1
