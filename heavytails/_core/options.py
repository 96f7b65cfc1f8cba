"""Checks of keyword options."""

from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real

import numpy as np

from .support import Floats

SIDES = {"upper": (1,), "lower": (-1,), "both": (1, -1)}
SIZES = {"upper": np.positive, "lower": np.negative, "both": np.abs}


def listed(names: Iterable[object], most: int = 8, write: Callable[..., str] = repr) -> str:
    """Quote names for a message, and count those beyond the first few."""
    shown = list(map(write, names))
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if (values := getattr(value, "ndim", 0)) or value not in list(choices):
        fault = " takes a name, not values" if values else f"={value!r} is not known"
        raise ValueError(f"{option}{fault}. Choose from {listed(choices, 50)}.")


def check_count(option: str, value: object, low: int, high: float = np.inf) -> int:
    """Return a whole number that lies between `low` and `high`, both included."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    span = f"of at least {low}" if high == np.inf else f"from {low} to {high}"
    raise ValueError(f"{option} must be a whole number {span}, but it is {value!r}.")


def check_level(option: str, value: object) -> float:
    """Return a probability that lies strictly between 0 and 1."""
    if isinstance(value, Real) and 0 < float(value) < 1:
        return float(value)
    raise ValueError(f"{option} must lie strictly between 0 and 1, but it is {value!r}.")


def tail_sizes(values: Floats, tail: str) -> Floats:
    """Return a copy in which the chosen tail holds the largest numbers."""
    check_choice("tail", tail, SIZES)
    return SIZES[tail](values)
