"""When a rating was given: a date and time, or a number such as a day of the window."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.wording import quoted

CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
_AFTER_HOUR = r"^(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
_SHORT_DATE = r"^(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?(\d{4}|\d\d)$"
# Numbers that can only be dates: the lowest, the highest, and how they count.
_COUNTED_DATES = (
    (36_526, 73_051, {"unit": "D", "origin": "1899-12-30"}),
    (1e9, 4e9, {"unit": "s"}),
    (1e12, 4e12, {"unit": "ms"}),
)


def standard_times(labels: pd.Index, dates: str) -> pd.Index:
    """Each label as an ISO date and time or as a number, and "" where it is neither.

    A time zone is dropped, not converted, so that a rating stays on the day that its file shows.
    """
    if _cast(labels, pa.timestamp("us")) is not None:
        return labels
    if labels[:100].str.contains(":").any():
        return _from_text(labels, dates)
    stems = labels.str.replace(r"\d+$", "", regex=True)
    counted = len(set(stems[labels != ""])) == 1 and stems.str.fullmatch(r"(\pL+[ _]?)?").all()  # Day 1, Day 2
    number = cells.numbers(labels.str.replace(r"^\D+", "", regex=True) if counted else labels)
    if np.isfinite(number).sum() > (labels != "").sum() / 2:
        return _from_numbers(number)
    return _from_text(labels, dates)


def time_values(labels: pd.Index) -> np.ndarray:
    """Standard times as datetimes or floats. An empty label is missing."""
    for kind in (pa.float64(), pa.timestamp("us")):
        if (values := _cast(labels, kind)) is not None:
            return values
    number = ~np.isnan(cells.numbers(labels))
    raise InputError(
        f"Times such as {quoted(labels[number][:1])} and {quoted(labels[~number & (labels != '')][:1])} "
        "cannot be put in one order. Give dates throughout, or numbers throughout."
    )


def time_cells(values: pd.Series) -> pd.Categorical:
    """The inverse of `time_values`."""
    codes, distinct = values.factorize()
    return cells.from_codes(codes + 1, ["", *distinct.astype("str")])


def _cast(labels: pd.Index, kind: pa.DataType) -> np.ndarray | None:
    text = pa.array(labels.where(labels != ""), pa.large_string())
    try:
        text[:50].cast(kind)  # a failing cast is slow, so let it fail early
        return text.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _text(values: pd.Index) -> pd.Index:
    return pd.Index(pa.array(values, from_pandas=True).cast(pa.string()), dtype="str").fillna("")


def _from_numbers(number: np.ndarray) -> pd.Index:
    low, high = np.nanmin(number), np.nanmax(number)
    if low >= 2000_01_01 and high <= 2099_12_31:
        return _text(pd.to_datetime(_text(pd.Index(number)), format="%Y%m%d", errors="coerce").as_unit("s"))
    for lowest, highest, counting in _COUNTED_DATES:
        if lowest <= low and high < highest:
            return _text(pd.to_datetime(number, **counting).round("s").as_unit("s"))
    return _text(pd.Index(number))


def _from_text(labels: pd.Index, dates: str) -> pd.Index:
    """Split at the first colon: the hours and the minutes are few even where their pairs are many."""
    halves = pc.split_pattern(pa.array((labels + ":").array), ":", max_splits=1)
    (head, heads), (tail, tails) = (pd.Index(pc.list_element(halves, at), dtype="str").factorize() for at in (0, 1))
    clocked = np.zeros(len(heads), bool)
    clocked[head] = (tails != "")[tail]
    hours = heads.str.extract(r"^(.*?)[ T,]+(\d{1,2})$").where(np.c_[clocked, clocked])
    hour = hours[1].astype(float).fillna(0).to_numpy()[head]
    rest = tails.str.lower().str.removesuffix(":").str.extract(_AFTER_HOUR)
    seconds = (60 * rest[0].astype(float) + rest[1].astype(float).fillna(0)).mask(tails == "", 0).to_numpy()
    half = rest[2].map({"a": 0.0, "p": 12.0}).to_numpy(float)[tail]
    seconds = 3600 * np.where(np.isnan(half), hour, hour % 12 + half) + seconds[tail]
    midnight = _days(pd.Index(hours[0].fillna(pd.Series(heads)), dtype="str"), dates)
    unit = "s" if rest[1].str.len().fillna(0).max() <= 2 else "ms"
    return _text(pd.Index(midnight[head] + (1000 * seconds).round().astype("m8[ms]")).as_unit(unit))


def _days(labels: pd.Index, dates: str) -> np.ndarray:
    day, days = labels.factorize()
    dated = days.str.contains(r"\d{4}\D+\d+\D+\d|\d\D+\d{4}$|^\d+\W+\w+\W+\d\d$") & (days.str.len() < 40)
    days = _year_first(days.where(dated, ""), dates)
    midnight = pd.to_datetime(days, format="mixed", errors="coerce", utc=True).tz_localize(None)
    return midnight.where((midnight.year >= 1900) & (midnight.year < 2200)).as_unit("ms").to_numpy()[day]


def _year_first(days: pd.Index, dates: str) -> pd.Index:
    short = days[days.str.fullmatch(_SHORT_DATE)]
    parts = short.str.extract(_SHORT_DATE)
    first, second = parts[0].astype(int), parts[2].astype(int)
    if dates == "auto":
        day_first, month_first = (first > 12).any() or (parts[1] == ".").any(), (second > 12).any()
        if day_first == month_first and (first != second).any():
            raise Ambiguity(
                f"In dates such as {quoted(short[first != second][:2])}, which comes first?",
                "dates",
                [Choice("The day", "day-first"), Choice("The month", "month-first")],
            )
        dates = "day-first" if day_first else "month-first"
    day, month = (first, second) if dates == "day-first" else (second, first)
    year = parts[3].astype(int)
    iso = pd.to_datetime({"year": year.where(year > 99, year + 2000), "month": month, "day": day}, errors="coerce")
    written = dict(zip(short, iso.astype("str").fillna(""), strict=True))
    return pd.Index([written.get(label, label) for label in days], dtype="str")
