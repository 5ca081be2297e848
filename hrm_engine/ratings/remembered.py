"""What depends on the ratings or a review alone is worked out once, whichever page, table or sentence asks first."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, cast
from weakref import WeakValueDictionary

import pandas as pd

_MAKING: WeakValueDictionary[object, Lock] = WeakValueDictionary()  # a second thread waits for the first


def remembered[Maker: Callable[..., Any]](make: Maker) -> Maker:
    """Like `cached_property`, for a function of a frozen record. A caller may edit the table that it gets."""

    @wraps(make)
    def recall(record: object, *options: object, **named: object) -> Any:
        kept, key = vars(record).setdefault("_remembered", {}), (recall, *options, *named.items())
        with _MAKING.setdefault((id(record), key), Lock()):
            result = kept[key] if key in kept else kept.setdefault(key, make(record, *options, **named))
        return result.copy(deep=False) if isinstance(result, pd.DataFrame) else result

    return cast(Maker, recall)
