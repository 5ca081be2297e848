"""The responses whose reported score is likeliest to be wrong, and what a budget of rereads would catch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import ranked
from hrm_engine.quality.design import opens
from hrm_engine.quality.responses import Responses, responses_of
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered

USUAL_BUDGET = 0.05  # of the responses
_DIGITS = 9  # beyond which two chances, or two distances, are a tie


@dataclass(frozen=True, eq=False)
class Rereads:
    """The list is ordered once, so that any budget's list is the head of the whole."""

    responses: Responses
    order: np.ndarray  # the responses on the list, likeliest to be wrong first
    chance: np.ndarray  # in that order
    backread: int  # responses left off because a leader has read them
    unchecked: int  # and because only an engine read them, or their item has no second reads

    @classmethod
    def of(cls, responses: Responses, item: str | None = None) -> Self:
        """For all items or for one."""
        items = responses.ratings.labels("item")
        wanted = items == item if item else ~items.isin(responses.ratings.settings.multiple_choice)
        chance, among = responses.chance_off(responses.reported), wanted[responses.item]
        backread, known = among & responses.backread, np.isfinite(chance)
        at = np.flatnonzero(among & known & ~backread)
        miss = np.abs(responses.reported - responses.fair)[at]
        order = at[ranked(-chance[at].round(_DIGITS), -miss.round(_DIGITS), codes=at)]
        return cls(responses, order, chance[order], int(backread.sum()), int((among & ~known & ~backread).sum()))

    def __len__(self) -> int:
        return len(self.order)

    @property
    def budget(self) -> int:
        """The setting `reread_budget`, or else the usual share of the list."""
        return min(self.responses.ratings.settings.reread_budget or int(np.ceil(USUAL_BUDGET * len(self))), len(self))

    @cached_property
    def _reads(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In the list's order: the lowest read, the highest, and the reader furthest from the fair score, or -1."""
        responses, design = self.responses, self.responses.quality.design
        score, starts = responses.ratings.table["score"].to_numpy()[design.rows], np.flatnonzero(opens(design.response))
        miss = np.abs(score - np.append(responses.fair, 0)[responses.modelled][design.response]).round(_DIGITS)
        furthest = miss == np.maximum.reduceat(miss, starts)[design.response]
        # Of readers who are equally far off, none is singled out.
        furthest &= (np.bincount(design.response, furthest) == 1)[design.response] & (not responses.ratings.anonymous)
        rater = np.full(len(starts), -1)
        rater[design.response[furthest]] = responses.ratings.codes("rater")[design.rows[furthest]]
        at = responses.placed(np.arange(len(starts)), -1)[self.order]
        return np.minimum.reduceat(score, starts)[at], np.maximum.reduceat(score, starts)[at], rater[at]

    def top(self, rereads: int | None = None) -> pd.DataFrame:
        """The head of the list, or all of it: rank, examinee, item, reported, fair_score, chance, reads, lowest,
        highest, and rater, the reader whose score is furthest from the fair score."""
        responses, order = self.responses, self.order[:rereads]
        lowest, highest, rater = (values[:rereads] for values in self._reads)
        columns = {"rank": np.arange(1, len(order) + 1), **responses.ids(order), "reported": responses.reported[order]}
        columns |= {"fair_score": responses.fair[order], "chance": self.chance[:rereads]}
        columns |= {"reads": responses.readers[order], "lowest": lowest, "highest": highest}
        return pd.DataFrame(columns | {"rater": responses.ratings.labels("rater").array.take(rater, allow_fill=True)})

    @cached_property
    def _caught(self) -> dict[str, np.ndarray]:
        lowest, highest, _ = self._reads
        tier = pd.factorize(lowest - highest, sort=True)[0]
        sizes = np.bincount(tier)
        by_spread = np.repeat(np.bincount(tier, self.chance) / sizes, sizes)
        return {"listed": np.r_[0, self.chance.cumsum()], "discrepant": np.r_[0, by_spread.cumsum()]}

    def catches(self, rereads: np.ndarray) -> pd.DataFrame:
        """The expected number of wrong scores among so many rereads, chosen in three ways.

        `listed` follows this list, `discrepant` takes the widest gaps between readers first, and `random` any.
        """
        caught = {name: total[rereads] for name, total in self._caught.items()}
        return pd.DataFrame({"rereads": rereads, **caught, "random": rereads * self.wrong / max(len(self), 1)})

    def curve(self) -> pd.DataFrame:
        """`catches` from no rereads to all, in finer steps near the start."""
        return self.catches(np.unique((np.linspace(0, 1, 101) ** 2 * len(self)).round().astype(int)))

    @property
    def wrong(self) -> float:
        """The expected number of wrong scores on the whole list."""
        return float(self.chance.sum())


@remembered
def rereads_of(ratings: Ratings) -> Rereads:
    return Rereads.of(responses_of(ratings))
