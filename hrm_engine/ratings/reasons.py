"""Why a rating is left out."""

from enum import IntEnum

import numpy as np


class Reason(IntEnum):
    USED = 0
    NO_SCORE = 1
    NO_EXAMINEE = 2
    NO_RATER = 3
    NO_ITEM = 4
    LEFT_OUT = 5
    REPEATED = 6
    CONFLICT = 7
    REPLACED = 8
    MISSING_CODE = 9
    CONDITION_CODE = 10
    NOT_A_NUMBER = 11
    OFF_SCALE = 12
    NO_SCALE = 13
    NO_TRUE_SCORE = 14


TEXT = {
    Reason.USED: "used",
    Reason.NO_SCORE: "no score",
    Reason.NO_EXAMINEE: "no examinee",
    Reason.NO_RATER: "no rater",
    Reason.NO_ITEM: "no item",
    Reason.LEFT_OUT: "rater left out",
    Reason.REPEATED: "identical repeat",
    Reason.CONFLICT: "conflicting repeat",
    Reason.REPLACED: "replaced by a later file",
    Reason.MISSING_CODE: "missing code",
    Reason.CONDITION_CODE: "condition code",
    Reason.NOT_A_NUMBER: "not a number",
    Reason.OFF_SCALE: "not on the scale",
    Reason.NO_SCALE: "item with one score only",
    Reason.NO_TRUE_SCORE: "validity paper without one true score",
}
CONDITION_CODE = TEXT[Reason.CONDITION_CODE]
SLIPS = (Reason.MISSING_CODE, Reason.NOT_A_NUMBER, Reason.OFF_SCALE)  # cells that say nothing about a response


def mark(reasons: np.ndarray, rows: np.ndarray, reason: Reason) -> None:
    """Leave out the `rows` (a mask) that are still in use: a rating keeps the first reason found."""
    if rows.any():
        reasons[rows & (reasons == Reason.USED)] = reason
