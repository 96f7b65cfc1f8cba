"""A folder of finished work, keyed by everything that the work depends on.

`joblib.Memory` would serve stale answers here: it knows a function that is passed to it by name
alone, so it misses an edit to a method, to a helper that it calls, or to a global that it reads.
"""

import dis
import io
import os
import pickle
import sys
import sysconfig
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from .._core.support import nx

Folder = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = (str(_PACKAGE) + os.sep, sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
# What code does, as against where it was written.
_CODE = (
    "co_code",
    "co_consts",
    "co_exceptiontable",
    "co_flags",
    "co_names",
    "co_varnames",
    "co_freevars",
    "co_argcount",
)

# Read on import, so that it describes the code that runs even if files are changed later.
_SOFTWARE = sha256(
    b"".join(map(Path.read_bytes, sorted(_PACKAGE.rglob("*.py"))))
    + f"{sys.version} {sorted(p.name for at in sys.path for p in Path(at).glob('*-info'))}".encode()
).digest()


def save(folder: Folder, key: object, value: object) -> None:
    """Add a line to the folder's journal. It is compressed, and so carries a checksum."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with Path(folder, "journal").open("ab") as journal:
        journal.write(b"\n" + b64encode(zlib.compress(pickle.dumps({key: value}))))


def load(folder: Folder) -> dict[Any, Any]:
    """Return the entries of all the lines that are whole and undamaged."""
    entries: dict[Any, Any] = {}
    for journal in Path(folder).glob("journal"):
        for line in journal.read_bytes().split():
            with suppress(ValueError, zlib.error):
                entries |= pickle.loads(zlib.decompress(b64decode(line)))
    return entries


def fingerprint(thing: object) -> str:
    """Hash the pickle of an object, with the user's own code in it by value.

    A function counts with its defaults, its closure and the globals and modules that it names,
    and a class or a module with all that it holds. Libraries count by their versions. File names
    and line numbers do not count, so a restarted notebook finds its results again.
    """
    stream = io.BytesIO()
    try:
        _ByValue(stream).dump(thing)
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise ValueError(
            f"The cache cannot tell when {thing!r} changes, because it cannot pickle all that this "
            f"uses ({error}). Create such objects inside the function, or use no cache."
        ) from error
    return sha256(_SOFTWARE + stream.getvalue()).hexdigest()


class _ByValue(pickle.Pickler):
    def persistent_id(self, thing: Any) -> str | None:
        if thing is np.random.mtrand._rand:
            return "the global generator, which every SciPy distribution holds"
        if type(thing) in (set, frozenset):  # whose order changes from run to run
            return repr(sorted(map(fingerprint, thing)))
        return None

    def reducer_override(self, thing: Any) -> Any:
        parts = _parts(thing)
        # As a state, the parts are written after the object is noted, so they may refer to it.
        return NotImplemented if parts is None else (object, (), [parts])


def _parts(thing: Any) -> Any:
    """Return what stands for an object that pickle would refuse, or would save by name alone."""
    match thing:
        case CodeType():
            return [getattr(thing, part) for part in _CODE]
        case FunctionType():
            closure = [cell.cell_contents for cell in thing.__closure__ or ()]
            if _is_library(thing.__globals__.get("__name__")):
                return thing.__module__, thing.__qualname__, closure
            defaults = thing.__defaults__, thing.__kwdefaults__, vars(thing)
            named = list(_named(thing.__code__, thing.__globals__))
            return thing.__code__, defaults, closure, named
        case ModuleType():
            return thing.__name__, _is_library(thing.__name__) or _members(thing)
        case type() if not _is_library(thing.__module__):
            return thing.__qualname__, thing.__bases__, _members(thing)
        case property(fget=function) | cached_property(func=function):
            return [function]
        case nx.Graph():  # a copy lacks the views that a graph stores when it is read
            return type(thing), vars(thing.copy())
        case MappingProxyType():
            return dict(thing)
        case _ if not isinstance(thing, type) and hasattr(thing, "__wrapped__"):
            return [type(thing).__name__, thing.__wrapped__]
    return None


def _members(owner: type | ModuleType) -> dict[str, Any]:
    return {k: v for k, v in vars(owner).items() if callable(v) or not k.startswith(("__", "_abc"))}


def _named(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """Yield the globals that code reads, and the modules that it imports."""
    constants = []
    for step in dis.get_instructions(code):
        match step.opname, step.argval:
            case _, CodeType() as inner:
                yield from _named(inner, scope)
            case "LOAD_GLOBAL" | "LOAD_NAME", name:
                if name in ("globals", "eval", "exec", "__import__"):
                    raise TypeError(f"whatever {name} finds")
                yield scope.get(name)
            case "LOAD_CONST" | "LOAD_SMALL_INT", constant:
                constants.append(constant)
            case "IMPORT_NAME", name:  # as Python will, with the two constants before it
                *_, level, members = constants
                with suppress(ImportError):
                    yield __import__(name, scope, None, members, level)


def _is_library(module: str | None) -> bool:
    top = (module or "__main__").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    installed = file.startswith(_LIBRARIES) or "site-packages" in file
    return top != "__main__" and (installed or top in sys.builtin_module_names)
