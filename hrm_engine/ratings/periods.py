"""The days, or other periods, of a scoring window, and ratings cut to some of them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

MOST_PERIODS = 120
UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M"}
LABELS = {"hour": "%d %b %Y %H:00", "day": "%d %b %Y", "week": "week of %d %b %Y", "month": "%b %Y"}
WEEK_OFFSET = np.timedelta64(3, "D")  # NumPy's weeks start on a Thursday
PAUSE_DAYS = 60  # longer than any holiday within a scoring window
FAR_DAYS = 5 * 365
THIN_DAY = 0.25  # of an ordinary day's ratings


@dataclass(frozen=True, eq=False)
class Periods:
    """Only periods with ratings count, so a weekend is no gap."""

    starts: np.ndarray  # (T,): datetimes or numbers, rising
    unit: str  # "hour", "day", "week" or "month"; "period" where times are numbers
    of_rating: np.ndarray  # 0..T-1 for each row of the ratings, or -1 where it has no time or a stray one

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def labels(self) -> list[str]:
        if self.unit == "period":
            return [f"period {start:.12g}" for start in self.starts]
        return [f"{start:{LABELS[self.unit]}}".lstrip("0") for start in pd.DatetimeIndex(self.starts)]

    def columns(self, period: np.ndarray) -> dict[str, np.ndarray]:
        """What a table says about each of these periods."""
        return {"period": period, "time": self.starts[period], "label": np.array(self.labels)[period]}

    def through(self, when: str) -> int:
        """How many periods had started by the end of an ISO date, or of a numbered period."""
        try:
            time: np.ndarray = np.array([float(when)])
        except ValueError:
            time = np.array([np.datetime64(when, "D") + np.timedelta64(1, "D")]) - np.timedelta64(1, "us")
        return int(self.locate(time)[0]) + 1

    def locate(self, times: np.ndarray) -> np.ndarray:
        """The last period that starts at or before each time; -1 if there is none, or no time."""
        if (times.dtype.kind == "M") != (self.starts.dtype.kind == "M"):
            return np.full(len(times), -1)
        return np.where(pd.isna(times), -1, np.searchsorted(self.starts, times, side="right") - 1)


def find_periods(ratings: Ratings, settings: Settings) -> Periods:
    """The periods in which people scored. A rating with a stray time has none.

    An engine's score, a backread and a final score often come in a later batch. They make no period of their own, and
    belong to the one in which their response was first read.
    """
    times, of_rating = ratings.table["time"].to_numpy(), np.full(len(ratings), -1, np.int16)
    follows = ~_own_reads(ratings)
    reads = ~follows & pd.notna(times) & ~stray_times(ratings)
    if not reads.any():
        return Periods(np.empty(0), "period", of_rating)
    codes, seen = pd.factorize(times[reads])
    unit, floors = _date_floors(seen, settings.period) if seen.dtype.kind == "M" else ("period", _floors(seen))
    period, starts = pd.factorize(floors, sort=True)
    of_rating[reads] = period[codes]
    if follows.any():
        opens = (np.diff([ratings.codes("item"), ratings.codes("examinee")], prepend=-1) != 0).any(axis=0)
        first = np.minimum.reduceat(np.where(reads, of_rating, len(starts)), np.flatnonzero(opens))
        of_rating[follows] = np.where(first < len(starts), first, -1)[opens.cumsum()[follows] - 1]
    return Periods(starts, unit, of_rating)


def _own_reads(ratings: Ratings) -> np.ndarray:
    """The ratings whose times make the window: people's own reads, or all where there are none."""
    own = (~ratings.table["engine"] & ~ratings.table["read"].isin(["backread", "final"])).to_numpy()
    return own | ~own.any()


def stray_times(ratings: Ratings) -> np.ndarray:
    """Which ratings have a time that is a slip of the hand, such as a mistyped year.

    Long pauses split the window into spells. Beside the busiest, a spell is stray if it is years away, or is one
    rater's alone, or has far fewer ratings than an ordinary day. A second sitting months later is none of these.
    """
    times, stray = ratings.table["time"].to_numpy(), np.zeros(len(ratings), bool)
    rows = np.flatnonzero(_own_reads(ratings) & pd.notna(times))
    if not len(rows):
        return stray
    times, dated = times[rows], times.dtype.kind == "M"
    day, days = pd.factorize(times.astype("datetime64[D]").astype(float) if dated else times, sort=True)
    pause = PAUSE_DAYS if dated else max(3 * np.ptp(np.quantile(times, [0.05, 0.95])), 10)
    spell = np.cumsum(np.diff(days, prepend=days[0]) > pause)
    if not spell[-1]:
        return stray
    spells = pd.DataFrame({"rater": ratings.codes("rater")[rows], "day": days[day]}).groupby(spell[day])
    size, raters, middle = spells.size().to_numpy(), spells["rater"].nunique().to_numpy(), spells["day"].median()
    main = size.argmax()
    odd = size < THIN_DAY * np.median(np.bincount(day)[spell == main])
    odd |= (raters == 1) & (np.median(raters[spell[day]]) > 1)
    odd |= dated & (np.abs(middle.to_numpy() - middle[main]) > FAR_DAYS)
    odd[main] = False
    stray[rows] = odd[spell[day]]
    return stray


def stray_note(ratings: Ratings) -> str:
    """A sentence for the receipt that names the stray times; "" if there are none."""
    stray = ratings.table[stray_times(ratings)]
    if stray.empty:
        return ""
    times = stray["time"].sort_values()
    named = times.dt.strftime("%Y-%m-%d") if times.dtype.kind == "M" else times.map("{:.12g}".format)
    return (
        f"The time of {counted(len(stray), 'rating')} is far from all the others: {quoted(named.unique(), 4)}, first "
        f"in row {stray['row'].min():,}. The scores are used, but count for no day. Correct the time if it is mistyped."
    )


def _date_floors(times: np.ndarray, wanted: str) -> tuple[str, np.ndarray]:
    """The start of each time's period, in the wanted unit or the next that gives few enough periods."""
    units = list(UNITS)
    for unit in units[units.index("day" if wanted == "auto" else wanted) :]:
        offset = WEEK_OFFSET * (unit == "week")
        floors = (times + offset).astype(f"datetime64[{UNITS[unit]}]").astype(times.dtype) - offset
        if len(pd.unique(floors)) <= MOST_PERIODS:
            break
    return unit, floors


def _floors(times: np.ndarray) -> np.ndarray:
    """Numbers are periods as they stand, unless there are too many: then they are rounded down to a power of ten."""
    if len(times) <= MOST_PERIODS:
        return times
    width = 10 ** np.ceil(np.log10(np.ptp(times) / (MOST_PERIODS - 1)))
    return np.minimum(np.floor(times / width) * width, times)


def span(ratings: Ratings, last: int | None, back: int = 0) -> Ratings:
    """The `last` periods, or with None the whole window, as they were `back` periods ago.

    Ratings with no time belong to the whole window only.
    """
    if last is None and not back:
        return ratings
    periods = find_periods(ratings, ratings.settings)
    end = len(periods) - back
    if end < 1:
        raise InputError("These ratings have too few days to choose from. Give each rating a time, or review them all.")
    first = max(end - (last or end), 0)
    if first == 0 and not back:
        return ratings

    def inside(period: np.ndarray) -> np.ndarray:
        return (period < end) & (period >= (first or -1))

    table = ratings.table[inside(periods.of_rating)].reset_index(drop=True)
    for name in ("examinee", "item", "rater", "team", "group"):
        table[name] = table[name].cat.remove_unused_categories()
    codes = np.array([table[name].cat.codes for name in ("item", "examinee", "rater", "read")])
    table["latest"] = np.r_[(codes[:, 1:] != codes[:, :-1]).any(axis=0), True]
    excluded = ratings.excluded[inside(periods.locate(ratings.excluded["time"].to_numpy()))]
    scales = {item: ratings.scales[item] for item in table["item"].cat.categories}
    note = f"Only the ratings from {periods.labels[first]} to {periods.labels[end - 1]} are used."
    notes = (*ratings.notes, note)
    return replace(ratings, table=table, scales=scales, excluded=excluded.reset_index(drop=True), notes=notes)
