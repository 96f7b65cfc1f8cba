"""How studies and the bootstrap call a method, which may be a student's own function."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from .result import Result

Method: TypeAlias = Callable[..., Any]


def reusable(method: Method) -> Method:
    """Turn the iterators that a partial holds, such as ``before=zip(...)``, into lists in place."""
    if isinstance(method, partial):
        for option, value in method.keywords.items():
            if isinstance(value, Iterator) and option in ("before", "tiers", "forbid", "given"):
                method.keywords[option] = list(value)
    return method


def seeded(method: Method) -> Callable[[pd.DataFrame, int], Any]:
    """Return ``f(data, seed)``, which passes the seed on if the method has an unset `rng`."""
    option = inspect.signature(method).parameters.get("rng")
    if option and option.default in (None, option.empty):
        return lambda data, seed: method(data, rng=seed)
    return lambda data, seed: method(data)


def as_result(answer: object) -> Result:
    """Accept a `Result`, or a bare sequence of column names as an order."""
    if isinstance(answer, Result):
        return answer
    if isinstance(answer, Iterable) and not isinstance(answer, str | pd.DataFrame | dict | set):
        return Result(order=tuple(answer))
    raise TypeError(
        f"A method must return a Result or a sequence of column names, not {type(answer).__name__}."
    )
