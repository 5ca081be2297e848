"""What is worked out from the ratings alone is worked out once, whichever page, table or sentence asks first."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import pandas as pd

from hrm_engine.ratings.record import Ratings

Maker = TypeVar("Maker", bound=Callable[..., Any])


def remembered(make: Maker) -> Maker:
    """Like `cached_property`, for a function of ratings. A caller may edit the table that it gets."""

    @wraps(make)
    def recall(ratings: Ratings, *options: object, **named: object) -> Any:
        kept, key = vars(ratings).setdefault("_remembered", {}), (recall, *options, *named.items())
        result = kept[key] if key in kept else kept.setdefault(key, make(ratings, *options, **named))
        return result.copy(deep=False) if isinstance(result, pd.DataFrame) else result

    return cast(Maker, recall)
