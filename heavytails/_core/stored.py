"""The values of a result in strict JSON. Every later release must read versions 1 and 2 whole.

Text, finite numbers, Booleans, null and lists stand for themselves. Any other value is an
object with one key, which names its type: ``{"tuple": [1, 2]}``, ``{"float": "nan"}``.
Version 2 adds the fields `given` and `adjusted_for`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from .dates import levels_of


def encoded(x: Any) -> Any:
    """Turn a value into what JSON can hold."""
    match x:
        case None | bool() | int() | str():
            return x
        case float():
            return x if math.isfinite(x) else {"float": str(x)}
        case np.generic():
            return encoded(x.item())
        case list():
            return list(map(encoded, x))
        case _ if hasattr(x, "_edge_list"):  # a `Result`, whose module imports this one
            return {"Result": {f.name: encoded(getattr(x, f.name)) for f in fields(x)}}
    tag, *arguments = _tagged(x)
    return {tag: encoded(arguments)}


def _tagged(x: Any) -> tuple[Any, ...]:
    """Name a value's reader, and list the arguments from which that builds it again."""
    match x:
        case tuple():
            return "tuple", *x
        case set() | frozenset():
            return type(x).__name__, *sorted(x, key=repr)
        case Mapping():
            return "dict", *map(list, x.items())
        case date():
            return type(x).__name__, x.isoformat()
        case pd.Period():
            return "Period", str(x), x.freqstr
        case np.ndarray():
            return "array", list(x.flat), str(x.dtype), list(x.shape)
        case pd.MultiIndex():
            return "MultiIndex", levels_of(x)
        case pd.Index():
            return "Index", list(x), str(x.dtype), x.name
        case pd.Series():
            return "Series", list(x), x.index, str(x.dtype), x.name
        case pd.DataFrame():
            columns = [[list(column), str(column.dtype)] for _, column in x.items()]
            return "DataFrame", columns, x.index, x.columns
    raise TypeError(f"JSON cannot hold the {type(x).__name__} {x!r:.60}. Make it text or a number.")


def _frame(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    series = {i: pd.Series(values, index, dtype) for i, (values, dtype) in enumerate(columns)}
    return pd.DataFrame(series, index).set_axis(names, axis=1)


_READERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *items: items,
    "set": lambda *items: set(items),
    "frozenset": lambda *items: frozenset(items),
    "dict": lambda *pairs: dict(pairs),
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "Timestamp": pd.Timestamp,
    "Period": pd.Period,
    "array": lambda items, dtype, shape: np.fromiter(items, dtype).reshape(shape),
    "MultiIndex": pd.MultiIndex.from_arrays,
    "Index": lambda items, dtype, name: pd.Index(items, dtype, name=name, tupleize_cols=False),
    "Series": pd.Series,
    "DataFrame": _frame,
}


def decoded(cls: type, x: dict[str, Any]) -> Any:
    """Build the value of a JSON object whose inner ones are built. `cls` is `Result`."""
    if len(x) > 1:  # the fields of a result
        return x
    tag, content = x.popitem()
    if tag == "Result":
        return cls(**content)
    return float(content) if tag == "float" else _READERS[tag](*content)
