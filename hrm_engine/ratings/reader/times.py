"""When a rating was given: a date and time, or a number such as a day of the window."""

import re
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.wording import quoted

_SHORT_DATE = re.compile(r"(?<![\d/.-])(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?\d\d")
_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl"]
# Numbers that can only be dates: the lowest, the highest, and how they count.
_COUNTED_DATES = (
    (36_526, 73_051, {"unit": "D", "origin": "1899-12-30"}),
    (1e9, 4e9, {"unit": "s"}),
    (1e12, 4e12, {"unit": "ms"}),
)


def is_clock(column: pd.Categorical) -> bool:
    clock = r"(\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp]\.?[Mm]\.?)?)?"
    return bool(cells.matches(column.categories[:200], clock).all() and cells.filled(column).any())


def standard_times(labels: pd.Index, dates: str) -> pd.Index:
    """Each label as an ISO date and time, with its offset if it has one, or as a number; "" where it is neither."""
    if _cast(labels, pa.timestamp("us")) is not None:
        return labels
    if not labels[:100].str.contains(":").any():
        counted = cells.replaced(labels, r"(?i)^(day|week|session|period|time|round|wave|[dwst])[ _]?(\d+)$", r"\2")
        numeric = cells.matches(counted, r"[-+\d.,eE]+")
        if np.isfinite(number := np.where(numeric, cells.numbers(counted), np.nan)).sum() > (labels != "").sum() / 2:
            return _from_numbers(number)
    return _from_text(labels, dates)


def time_values(labels: pd.Index) -> np.ndarray:
    """Standard times as datetimes or floats. An empty label is missing.

    Times are as on the clock of the commonest offset, so a rating stays on the day that its file shows.
    """
    for kind in (pa.float64(), pa.timestamp("us")):
        if (values := _cast(labels, kind)) is not None:
            return values
    end, ends = labels.str.slice(-6).factorize()
    zones = ends.str.extract(r"^([+-])(\d\d):(\d\d)$")
    minutes = ((zones[0] + "1").astype(float) * (60 * zones[1].astype(float) + zones[2].astype(float))).to_numpy()[end]
    clock = _cast(labels.where(np.isnan(minutes), labels.str.slice(0, -6)), pa.timestamp("us"))
    if clock is None:
        number = cells.matches(labels, cells.NUMBER)
        raise InputError(
            f"Times such as {quoted(labels[number][:1])} and {quoted(labels[~number & (labels != '')][:1])} "
            "cannot be put in one order. Give dates throughout, or numbers throughout."
        )
    return clock + np.nan_to_num(pd.Series(minutes).mode()[0] - minutes).astype("m8[m]")


def _cast(labels: pd.Index, kind: pa.DataType) -> np.ndarray | None:
    text = pa.array(labels.where(labels != ""), pa.large_string(), from_pandas=True)
    try:
        text[:50].cast(kind)  # a failing cast is slow, so let it fail early
        return text.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _text(values: pd.Index) -> pd.Index:
    return cells.index(pa.array(values, from_pandas=True).cast(pa.string())).fillna("")


def _from_numbers(number: np.ndarray) -> pd.Index:
    low, high = np.nanquantile(number, [0.05, 0.95], method="nearest")  # a slip does not make dates plain numbers
    if low >= 2000_01_01 and high <= 2099_12_31:
        return _text(pd.to_datetime(_text(pd.Index(number)), format="%Y%m%d", errors="coerce").as_unit("s"))
    for lowest, highest, counting in _COUNTED_DATES:
        if lowest <= low and high < highest:
            number = np.where((number >= lowest) & (number < highest), number, np.nan)
            return _text(pd.to_datetime(number, **counting).round("s").as_unit("s"))
    return _text(pd.Index(number))


def _from_text(labels: pd.Index, dates: str) -> pd.Index:
    """The library reads a date and its zone. Those are few once the clock, which differs in every row, is taken out."""
    if cells.matches(labels[:100], sas := r"(\d\d?[A-Za-z]{3}\d+):(.*)").any():  # 28MAR2026:14:30:00
        labels = cells.replaced(labels, sas, r"\1 \2")
    halves = pc.split_pattern(pa.array((labels + ":").array), ":", max_splits=1)
    (head, heads), (tail, tails) = (cells.index(pc.list_element(halves, at)).factorize() for at in (0, 1))
    before = heads.str.extract(r"^(.*?)(\d{0,2})$")
    after = tails.str.extract(r"(?i)^(?:(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:([ap])\.?m\b\.?)?)?(.*?):?$")
    clocked, half = after[0].notna().to_numpy()[tail], after[2].str.lower().map({"a": 0, "p": 12}).to_numpy(float)[tail]
    hour = pd.to_numeric(before[1], errors="coerce").to_numpy(float)[head]
    seconds = (60 * after[0].astype(float) + after[1].astype(float).fillna(0)).to_numpy()[tail]
    seconds = np.where(clocked, seconds + 3600 * np.where(np.isnan(half), hour, hour % 12 + half), 0)
    start = cells.where(clocked, cells.encoded(before[0] + "12:00")[head], cells.encoded(heads)[head])
    day = cells.join([start, cells.encoded(after[3].fillna(""))[tail]], " ")
    limits.check(len(day.categories), limits.DAYS, "different dates", "Check which column is read as the time.")
    order = _order(list(day.categories), dates)
    read = [_parse(text.strip(), order) for text in day.categories]
    midnight = np.array([found and found.date() for found in read], "M8[ms]")[day.codes]
    zones = cells.index([re.sub(r"(\d\d)$", r":\1", f"{found:%z}") if found else "" for found in read])
    times = pd.Index(midnight + np.where(seconds <= 86_400, 1000 * seconds, np.nan).round().astype("m8[ms]"))
    text = _text(times.as_unit("ms" if (seconds % 1 > 0).any() else "s"))
    return (text + zones[day.codes]).where(text != "", "") if any(zones) else text


def _order(days: list[str], dates: str) -> str:
    """Whether 01/02/2026 is "DMY" or "MDY"."""
    short = [(int(found[1]), int(found[3]), found) for day in days if (found := _SHORT_DATE.search(day))]
    day_first = any(first > 12 or found[2] == "." for first, _, found in short)
    unclear = [found.string.split()[0] for first, second, found in short if first != second]
    if dates == "auto" and unclear and day_first == any(second > 12 for _, second, _ in short):
        choices = [Choice(f"The {part}", {"dates": f"{part}-first"}) for part in ("day", "month")]
        raise Ambiguity(f"In dates such as {quoted(list(dict.fromkeys(unclear))[:2])}, which comes first?", choices)
    return "DMY" if dates == "day-first" or (dates == "auto" and day_first) else "MDY"


@lru_cache(maxsize=4096)
def _parse(text: str, order: str) -> datetime | None:
    import dateparser  # slow to import

    short, year_first = _SHORT_DATE.search(text), re.match(r"\d{4}\D+(\d+)?", text)
    options = {"DATE_ORDER": order if short else "YMD" if year_first else "DMY", "STRICT_PARSING": True}
    if zone := re.search(r"\[?\b([A-Z][a-z]+/[A-Z][\w/]+)\]?", text):  # Europe/London
        text, options = text.replace(zone[0], ""), options | {"TIMEZONE": zone[1], "RETURN_AS_TIMEZONE_AWARE": True}
    text = re.sub(r"(12:00) ([+-]\d\d)$", r"\1 \2:00", text)
    try:
        found = dateparser.parse(text[:80], languages=_LANGUAGES, settings=options | {"PARSERS": ["absolute-time"]})
    except KeyError, ValueError, OverflowError:  # no such zone, or no such day
        return None
    # The library turns an impossible date round until it is possible.
    month = short[3 if order == "DMY" else 1] if short else year_first and year_first[1]
    return found if found and 1900 <= found.year < 2200 and int(month or found.month) == found.month else None
