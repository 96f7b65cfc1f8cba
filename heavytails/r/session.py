"""Start R, find its packages, and call the functions of ``calls.R`` with values."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

# What to do about a package that is not simply on CRAN.
_ADVICE = {
    "pcalg": "Install it with: make pcalg",
    "highDLingam": "Install it in R with: install.packages(c('remotes', 'foreach')); "
    "remotes::install_github('ysamwang/highDNG/highDlingam')",
    "ngBap": "Install it in R with: install.packages('remotes'); "
    "remotes::install_github('ysamwang/ngBap@2beceaf')",  # the latest does not parse
    "causalXtreme": "It does not compile with a current RcppArmadillo. Its recorded answers on the "
    "course's data are in heavytails/r/records, and the chapter 'Cross-checks with R' shows them.",
}


class MissingRError(RuntimeError):
    """There is no R, or it lacks a package. The message says which, and what to run."""


def installed(package: str) -> bool:
    """Say whether R starts and can load `package`, so that calls to it run live.

    Returns
    -------
    bool
        False if R or the package is missing.

    Examples
    --------
    >>> import heavytails as ht
    >>> ht.r.installed("evd")
    True
    """
    try:
        require(package)
    except MissingRError:
        return False
    return True


def require(package: str, *, load: bool = True) -> str:
    """Return the version of an R package, or explain how to get it."""
    match call("base", "find", name=package, load=load):
        case {"r": [release], "home": [home], "reason": [reason]}:
            advice = _ADVICE.get(package, f"Install it in R with: install.packages({package!r})")
            raise MissingRError(
                f"R {release} was found at {home}, but it cannot load the "
                f"package {package!r} ({reason}). {advice}"
            )
        case found:
            return found["version"][0]


def call(package: str, function: str, /, **arguments: Any) -> dict[str, Any]:
    """Run a function of ``calls.R``, and return its named list as a dict of arrays or texts.

    R's warnings become Python's, and an error inside R becomes a ValueError.
    """
    r, run = _start()
    values = {name: _to_r(r, value) for name, value in arguments.items()}
    outcome = _from_r(r, run(package, function, r.baseenv["list"](**values)))
    for message in outcome["warnings"]:
        warnings.warn(f"{package} warns: {message}", RuntimeWarning, stacklevel=4)
    if "error" in outcome:
        raise ValueError(f"R stopped in {package}: {outcome['error'][0]}")
    return outcome["value"]


@cache
def _start() -> tuple[Any, Any]:
    """Return rpy2's low-level interface, which has no global converters, and our R entry."""
    try:
        import rpy2.rinterface as r

        r.initr()
    except (ImportError, OSError, RuntimeError, ValueError) as error:  # all mean "no R" in rpy2
        raise MissingRError(
            f"No R was found that Python can use ({error}). In the course folder, `make env` "
            "installs R and rpy2, and `conda activate ./.conda` puts them on the path. With an R "
            "of your own, set R_HOME to what `R RHOME` prints, and run: pip install rpy2"
        ) from error
    code = Path(__file__).with_name("calls.R").read_text(encoding="utf-8")
    return r, r.evalr(code, envir=r.baseenv["new.env"](parent=r.baseenv))


def _to_r(r: Any, value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    vector = r.FloatSexpVector.from_memoryview(value.astype(float).ravel("F").data)
    if value.ndim > 1:
        vector.do_slot_assign("dim", r.IntSexpVector(value.shape))
    return vector


def _from_r(r: Any, value: Any) -> Any:
    match value:
        case r.ListSexpVector():
            return {name: _from_r(r, item) for name, item in zip(value.names, value, strict=True)}
        case r.StrSexpVector():
            return [None if item is r.NA_Character else item for item in value]
        case r.FloatSexpVector():  # R's NA is a kind of NaN that makes NumPy warn
            return np.where(np.isnan(value), np.nan, value)
    return np.array(value, dtype=int)
