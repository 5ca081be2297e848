"""What is worked out from the ratings alone is worked out once, whichever page, table or sentence asks first."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import pandas as pd

from hrm_engine.ratings.record import Ratings

Maker = TypeVar("Maker", bound=Callable[..., Any])


def remembered(make: Maker) -> Maker:
    """Keeps each result for as long as the ratings exist, so a result must not hold them. Callers may edit a table."""
    made: WeakKeyDictionary[Ratings, dict[object, Any]] = WeakKeyDictionary()

    @wraps(make)
    def recall(ratings: Ratings, *options: object, **named: object) -> Any:
        own, key = made.setdefault(ratings, {}), (*options, *named.items())
        result = own[key] if key in own else own.setdefault(key, make(ratings, *options, **named))
        return result.copy(deep=False) if isinstance(result, pd.DataFrame) else result

    return cast(Maker, recall)
