"""`plan_reads`: who should read with whom, to get the most from a budget of second reads."""

from collections import Counter, deque
from dataclasses import dataclass, field
from itertools import islice
from math import ceil
from numbers import Real

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hrm_engine.arithmetic import ranked
from hrm_engine.errors import InputError
from hrm_engine.monitoring.review import Review
from hrm_engine.quality.design import Design, opens
from hrm_engine.quality.model import quality_of

REASONS = LINK, SETTLE, MIX, SPREAD = ("link groups", "settle a verdict", "break up a pair", "keep watch")
LINKING_READS = 30  # puts the gap between two groups, or a pair's to the pool, within about a quarter of a point
PARTNERS = 4  # among whom a person's reads are shared, so that no verdict rests on one colleague
SMALLEST_BATCH = 3  # fewer reads than this are not worth arranging
FIXED = 0.8  # a person with this share of their second reads with one colleague is in a fixed pair
CHOICES = 8  # colleagues looked at for each batch
USUAL_READS = 10  # per person, where no budget is given
COLUMNS = ["rater", "partner", "reads", "reason", "items"]


def plan_reads(review: Review, budget: int) -> pd.DataFrame:
    """Spend a budget of second reads: link groups, settle the undecided, break up fixed pairs, and spread the rest.

    Parameters
    ----------
    review
        From `monitor`.
    budget
        How many second reads there are to spend. One read covers all the traits that are scored in one sitting.

    Returns
    -------
    A row per pair of people who score the same `items`, with the main `reason`. Both should score the same `reads`
    responses, blind. `rater` has the larger workload, so `partner` is the natural second reader. The reads add up to
    the budget, unless no two people score the same item.

    Examples
    --------
    >>> import hrm_engine
    >>> review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings("sample_data/training_room.csv")))
    >>> int(hrm_engine.plan_reads(review, 100)["reads"].sum())
    100
    """
    ratings = review.fit.ratings
    if not isinstance(budget, Real) or not 0 <= float(budget) < 1e9 or budget % 1:
        raise InputError(f"The budget is a number of second reads, such as 200, and cannot be {budget!r}.")
    if ratings.anonymous:
        raise InputError("This file has no rater ids, so nobody can be paired. Add a rater column for each score.")
    design = quality_of(ratings).design
    task = tasks(design, len(ratings.scales))
    seats, met = _seats(review, design, task)
    plan = _Plan(seats, met, int(budget))
    plan.spend()

    table = pd.DataFrame(plan.rows, columns=["one", "other", "reads", "reason"]).astype({"one": int, "other": int})
    table = table.groupby(["one", "other"], sort=False).agg({"reads": "sum", "reason": "first"}).reset_index()
    names = pd.Series(ratings.labels("item")).groupby(task).agg(", ".join)
    table["rater"], table["partner"] = (ratings.labels("rater")[seats["rater"][table[end]]] for end in ("one", "other"))
    table = table.assign(items=names[seats["task"][table["one"]]].array, rank=table["reason"].map(REASONS.index))
    return table.sort_values(["rank", "rater", "partner"], ignore_index=True)[COLUMNS].astype({"reads": int})


def usual_budget(review: Review) -> int:
    return USUAL_READS * max(int((~review.people["engine"]).sum()), 1)


def tasks(design: Design, items: int) -> np.ndarray:
    """A number for each item, shared by the traits that a reader mostly scores in one sitting."""
    sittings = sparse.csr_array((np.ones(len(design.sitting)), (design.sitting, design.read_item)))
    both = (sittings.T @ sittings).tocoo()
    own = both.diagonal()
    joined: np.ndarray = 2 * both.data > np.minimum(own[both.row], own[both.col])
    links = sparse.coo_array((both.data[joined], (both.row[joined], both.col[joined])), shape=(items, items))
    return connected_components(links, directed=False)[1]


def _seats(review: Review, design: Design, task: np.ndarray) -> tuple[pd.DataFrame, Counter[int]]:
    """A row per task and person, busiest first, and by `_pair_code` how many responses two seats have both read."""
    ratings, cells = review.fit.ratings, review.raters.query("not engine")
    people = review.people.set_index("rater").loc[cells["rater"]].set_axis(cells.index)
    rater, least = ratings.labels("rater").get_indexer(cells["rater"]), review.settings.least_shared
    compared = review.pool.compared[rater]
    cells = cells.assign(task=task[ratings.labels("item").get_indexer(cells["item"])], rater=rater).assign(
        more=people["more"].fillna(0),
        # Most of those who can be settled at all are settled by the first reads that could do it.
        soonest=np.where(compared < least, least - compared, compared // 2) * people["more"].notna(),
        sound=people["priority"] != "act",
    )
    summaries = dict.fromkeys(["n", "shared", "more", "soonest"], "max") | {"sound": "all"}
    seats = cells.groupby(["task", "rater"]).agg(summaries)
    seats = seats[seats.groupby("task")["n"].transform("size") > 1]
    seats = seats.iloc[ranked(-seats["n"].to_numpy(), codes=np.arange(len(seats)))]
    # A verdict is about the person, so the reads that it needs go to their main task.
    seats.loc[seats.index.get_level_values("rater").duplicated(), ["more", "soonest"]] = 0
    seats = seats.astype({"more": int, "soonest": int})
    return _with_links(seats, design, task, least)


def _with_links(seats: pd.DataFrame, design: Design, task: np.ndarray, least: int) -> tuple[pd.DataFrame, Counter[int]]:
    """Adds each seat's connected `group`, and whether it is in a `fixed` pair on `least` responses or more."""
    # Each reader of a response is joined to the next: that links the same people as all their pairs would.
    of_cell = seats.index.get_indexer(pd.MultiIndex.from_arrays([task[design.cell_item], design.cell_rater]))
    seat, again = of_cell[design.cell], np.flatnonzero(~opens(design.response))
    ends = np.minimum(seat[again - 1], seat[again]), np.maximum(seat[again - 1], seat[again])
    links = sparse.coo_array((np.ones(len(again), bool), ends), shape=(len(seats), len(seats)))
    twice = (design.live & (design.readers == 2))[design.response[again]]
    pair, people = (ends[0] * len(seats) + ends[1])[twice], design.examinee.max(initial=0) + 1
    sittings = np.sort(pair * people + design.examinee[design.response[again[twice]]])
    pair, times = np.unique(sittings[opens(sittings)] // people, return_counts=True)
    closest = np.zeros(len(seats), int)
    np.maximum.at(closest, np.ravel(np.divmod(pair, len(seats))), np.tile(times, 2))
    seats = seats.reset_index().assign(group=connected_components(links, directed=False)[1] if len(seats) else 0)
    compared = pd.Series((design.live & (design.readers > 1)).astype(float) @ design.incidence).groupby(of_cell).max()
    seats["fixed"] = closest >= FIXED * compared.reindex(seats.index).clip(lower=least)
    seats["fixed"] &= seats.groupby("task")["n"].transform("size") > 2
    return seats, Counter(dict(zip(pair.tolist(), times.tolist(), strict=True)))


@dataclass(eq=False)
class _Plan:
    """A read tells as much of one reader as of the other, so people who need reads are paired with each other. Each
    also reads with an anchor, a well-measured member of the task's main group, which ties them to the typical rater."""

    seats: pd.DataFrame
    met: Counter[int]
    left: int
    rows: list[tuple[int, int, int, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        seats = self.seats
        self.task, self.got = seats["task"].to_numpy(), np.zeros(len(seats), int)
        # Two people who score little cannot read much of each other's work.
        self.spare = np.maximum(seats["n"] - seats["shared"], seats["n"] // 2).to_numpy().copy()
        group, size = seats["group"].to_numpy(), seats.groupby("group")["n"].transform("size")
        self.linked = group == group[size.groupby(self.task).transform("idxmax").to_numpy(int)]
        best = seats[self.linked].sort_values(["sound", "shared"], ascending=False, kind="stable")
        self.anchors = {task: deque(own.index[: max(len(own) // 2, 2)]) for task, own in best.groupby("task")}
        self.apart = seats[~self.linked & (size > 1)].sort_values("more", ascending=False, kind="stable")

    def spend(self) -> None:
        need, first = self.seats["more"].to_numpy(), self.seats["soonest"].to_numpy()
        groups = deque(members.index[: PARTNERS - 1] for _, members in self.apart.groupby("group", sort=False))
        self._link(groups, keep=self.left // 2)
        self._meet(first - self.got, SETTLE)
        self._link(groups, keep=0)
        self._meet(LINKING_READS * self.seats["fixed"].to_numpy() - self.got, MIX)
        for part in range(1, PARTNERS + 1):  # each further read is less likely to decide, so they go round in turns
            self._meet(first + (need - first) * part // PARTNERS - self.got, SETTLE)
        while self.left and len(need):
            fewest = np.argsort(self.seats["shared"].to_numpy() + self.got, kind="stable")
            wanted = np.zeros_like(need)
            wanted[fewest[: ceil(2 * self.left / SMALLEST_BATCH)]] = max(2 * self.left // len(need), SMALLEST_BATCH)
            self._meet(wanted, SPREAD)

    def _link(self, groups: deque[pd.Index], keep: int) -> None:
        """A few members of each group read with the main one, until only `keep` reads are left."""
        while groups and self.left > keep:
            members = groups.popleft()
            for seat in members:
                self._pair(seat, self._anchor(seat), ceil(LINKING_READS / len(members)), LINK)
            self._join(members)

    def _join(self, members: pd.Index | list[int]) -> None:
        """Where the main group is small, those who have been linked to it share its work."""
        self.linked[members], anchors = True, self.anchors[self.task[members[0]]]
        if len(anchors) < CHOICES:
            anchors.extend(members)

    def _meet(self, wanted: np.ndarray, reason: str) -> None:
        """Give each seat the reads that it wants, the cheapest first, for as long as the budget lasts."""
        goal, order = self.got + wanted, np.argsort(wanted, kind="stable")
        order = order[wanted[order] > 0]
        affordable = order[wanted[order].cumsum() <= 2 * self.left]
        waiting = {task: deque(own) for task, own in pd.Series(affordable).groupby(self.task[affordable])}
        for seat in order:
            queue, batch = waiting.get(self.task[seat], deque()), max(ceil(wanted[seat] / PARTNERS), SMALLEST_BATCH)
            if queue:
                queue.popleft()
            if not self.linked[seat] and self.left:
                self._pair(seat, self._anchor(seat), batch, reason)
                self._join([seat])
            while self.left and self.got[seat] < goal[seat]:
                reads = min(batch, max(goal[seat] - self.got[seat], SMALLEST_BATCH))
                short = islice((other for other in queue if self.got[other] < goal[other]), CHOICES)
                able = (other for other in short if self.spare[seat] + self.spare[other] >= reads)
                peers = [other for other in able if self._met(seat, other) < batch]
                peer = min(peers, key=lambda other: self._met(seat, other)) if peers else self._anchor(seat)
                self._pair(seat, peer, reads, reason)

    def _anchor(self, seat: int) -> int:
        """Of the next few in turn, the one whom this seat has met least."""
        anchors = self.anchors[self.task[seat]]
        anchors.rotate(-1)
        others = [other for other in islice(anchors, CHOICES) if other != seat]
        others = others or [int(np.flatnonzero((self.task == self.task[seat]) & (self.seats.index != seat))[0])]
        return min(others, key=lambda other: self._met(seat, other))

    def _met(self, seat: int, other: int) -> int:
        return self.met[self._pair_code(seat, other)]

    def _pair_code(self, seat: int, other: int) -> int:
        return min(seat, other) * len(self.task) + max(seat, other)

    def _pair(self, seat: int, other: int, reads: int, reason: str) -> None:
        if reads := min(reads, self.left):
            pair = min(seat, other), max(seat, other)
            self.rows.append((*pair, reads, reason))
            self.met[self._pair_code(*pair)] += reads
            self.got[[seat, other]] += reads
            self.spare[max(pair, key=self.spare.__getitem__)] -= reads
            self.left -= reads
