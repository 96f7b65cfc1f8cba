"""Ask an R package a question, live or from its record, and label the answer."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from .._core.result import Result
from . import session

RECORDS = Path(__file__).with_name("records")

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Source:
    """Where an answer came from. It prints as, say, ``pcalg 2.7-12, recorded``.

    Attributes
    ----------
    package : str
        The R package that computed the answer.
    version : str
    live : bool
        True if it ran just now, and False if the answer was read from a record.
    seconds : float or None
        The processor time of a live call, without the input check and the package's loading.
    key : str
        The function, its options and a hash of its data, under which a record is filed.
    raw : mapping
        The arrays that R returned, before any conversion.
    """

    package: str
    version: str
    live: bool
    seconds: float | None = field(repr=False)
    key: str = field(repr=False)
    raw: Mapping[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.package} {self.version}, {'live' if self.live else 'recorded'}"


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Generic[T]):
    """A table or a number from R, in ``value``, with its `Source`, in ``source``."""

    value: T
    source: Source

    def __repr__(self) -> str:
        return f"{self.value}\nFrom R: {self.source}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RResult(Result):
    """A `Result` that R found, with its `Source` in ``source`` and in its last note."""

    source: Source

    def to_json(self) -> str:
        """Store it as a plain `Result`."""
        return Result(**{part.name: getattr(self, part.name) for part in fields(Result)}).to_json()


def ask(package: str, function: str, /, **arguments: Any) -> Source:
    """Run the call if the package is there. If not, only that very call's record will do."""
    described = ", ".join(f"{name}={_describe(value)}" for name, value in arguments.items())
    key = f"{function}({described})"
    try:
        version = session.require(package)
    except session.MissingRError as error:
        if not (path := RECORDS / f"{package}.json").exists():
            raise
        record = json.loads(path.read_text())
        if key not in record["answers"]:
            raise session.MissingRError(
                "No answer is recorded for these data and options. Records cover only some calls "
                f"on ht.r.example(...), with the columns in their given order. {error}"
            ) from None
        raw = {name: np.array(v, dtype=float) for name, v in record["answers"][key].items()}
        return Source(package, record["version"], False, None, key, raw)
    start = time.process_time()
    raw = session.call(package, function, **arguments)
    return Source(package, version, True, time.process_time() - start, key, raw)


def _describe(value: Any) -> str:
    """Write an option as it is, and an array as its shape and a hash of its columns."""
    if not isinstance(value, np.ndarray):
        return repr(value)
    digest = hashlib.sha256(value.astype("<f8").tobytes("F")).hexdigest()
    return f"{'x'.join(map(str, value.shape))}:{digest[:16]}"
