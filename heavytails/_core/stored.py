"""A result as strict JSON. Every later release must read versions 1 and 2 whole.

Text, finite numbers, Booleans, null and lists stand for themselves. Any other value is an
object with one key, which names its type: ``{"tuple": [1, 2]}``, ``{"float": "nan"}``.
Version 2 adds the fields `given` and `adjusted_for`.
"""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from .dates import levels_of
from .result import Result


def dumps(result: Result) -> str:
    """Write a `Result`, in the latest version."""
    content = {"format": "heavytails.Result", "version": 2} | _encoded(result)["Result"]
    return json.dumps(content, allow_nan=False)


def loads(text: str | bytes) -> Result:
    """Read a `Result` of any version."""
    parts: Any
    with suppress(ValueError, TypeError, LookupError):
        match json.loads(text, object_hook=_decoded):
            case {"format": "heavytails.Result", "version": 2, **parts}:
                return Result(**parts)
            case {"format": "heavytails.Result", "version": 1, **parts}:
                given = tuple(parts["settings"].get("given") or ())
                return Result(**parts, given=given, adjusted_for=given)
    raise ValueError(
        "This is not a result that can be read. Pass all of the text that to_json gave, as in "
        "Path(name).read_text(). If a later release wrote it, upgrade."
    )


def _encoded(x: Any) -> Any:
    match x:
        case None | bool() | int() | str():
            return x
        case float():
            return x if math.isfinite(x) else {"float": str(x)}
        case np.generic():
            return _encoded(x.item())
        case list():
            return list(map(_encoded, x))
        case Result():
            return {"Result": {f.name: _encoded(getattr(x, f.name)) for f in fields(x)}}
    tag, *arguments = _tagged(x)
    return {tag: _encoded(arguments)}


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


def _decoded(x: dict[str, Any]) -> Any:
    """Build the value of a JSON object, whose inner objects are already built."""
    if len(x) > 1:  # the fields of a result
        return x
    tag, content = x.popitem()
    if tag == "Result":
        return Result(**content)
    return float(content) if tag == "float" else _READERS[tag](*content)
