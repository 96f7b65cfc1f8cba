"""Run every method on the same simulated data sets, and score the answers."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from itertools import product
from typing import Any, TypeAlias

import joblib
import numpy as np
import pandas as pd

from .._core.calling import Method, as_result, reusable, seeded
from .._core.numbers import as_frame
from .._core.options import check_count
from .._core.support import Seed, progress
from .cache import Folder, fingerprint, load, save
from .scenarios import Scenario
from .scores import Named, Scores, check_scores

# The order, the error and the scores, under a method's label or under each name in that label.
# A failure is under None.
Rows: TypeAlias = dict[Any, tuple[Any, ...]]


def run(
    scenarios: Mapping[Any, Scenario],
    methods: Mapping[Any, Method],
    *,
    repetitions: int = 100,
    scores: Scores = ("q", "reversed"),
    n_jobs: int | None = -1,
    rng: Seed = None,
    cache: Folder | None = None,
) -> pd.DataFrame:
    """Run scenarios × methods × repetitions, and average the scores.

    Parameters
    ----------
    scenarios : mapping from labels to functions
        Each takes a NumPy Generator, and returns a DataFrame and the true graph. A data set
        depends only on `rng`, the label and the repetition. Its columns are then shuffled.
    methods : mapping from labels to functions
        Each takes a DataFrame, and returns a `Result` or a sequence of column names. One with
        an unset ``rng`` parameter is given a seed. One function can stand for several methods
        that share work: label it with a tuple of names, and return a dict with those keys.
    repetitions : int
        Data sets for each scenario.
    scores : name, list of names, or mapping from names to ``f(result, truth)``
        "q" (a valid order), "reversed", "kendall", "shd", "precision", "recall" or "f1": see
        `heavytails.metrics`. A score is NaN for a result that lacks the order or edges that it
        needs, and "kendall" also where more than one order is valid.
    n_jobs : int
        joblib's number of workers, which changes no number. Inside
        ``joblib.parallel_config(backend="dask")``, the work goes to the Dask cluster.
    rng : int or Generator, optional
        The source of randomness. Without it, a cached study reuses the seed of its first run.
    cache : path, optional
        A folder in which finished fits are kept, so that an interrupted study resumes. A fit is
        redone if it failed, if its record is damaged, or if a function, anything that it refers to,
        or an installed package has changed. Files and environment variables that a function
        reads are not watched. The folder holds pickles, so use only your own.

    Returns
    -------
    DataFrame
        A row for each ``scenario`` and ``method``, with the mean of each score and its Monte
        Carlo standard error (``q`` and ``q_se``, say). The means leave out fits that raised,
        which are counted in ``failures`` with one of their messages in ``error``, and NaN scores.
        ``no_order`` counts the fits that left the order open.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.LinearSEM({("rain", "river"): 0.8})
    >>> scenarios = {"pair": lambda rng: (sem.sample(5_000, rng=rng), sem.graph)}
    >>> run(scenarios, {"EASE": ht.tail_order}, repetitions=5, scores=["q"], n_jobs=1, rng=0)
      scenario method    q  q_se  no_order  failures error
    0     pair   EASE  1.0   0.0         0         0
    """
    scores = check_scores(scores)
    table = fits(
        scenarios,
        methods,
        repetitions=repetitions,
        scores=scores,
        n_jobs=n_jobs,
        rng=rng,
        cache=cache,
    )
    table["failures"] = table["error"] != ""
    table["no_order"] = table["order"].isna() & ~table["failures"]
    groups = table.groupby(["scenario", "method"], sort=False)
    means = [groups[name].agg(**{name: "mean", f"{name}_se": "sem"}) for name in scores]
    trouble = groups.agg({"no_order": "sum", "failures": "sum", "error": "max"})
    return pd.concat([*means, trouble], axis=1).reset_index()


def fits(
    scenarios: Mapping[Any, Scenario],
    methods: Mapping[Any, Method],
    *,
    repetitions: int = 100,
    scores: Scores = ("q", "reversed"),
    n_jobs: int | None = -1,
    rng: Seed = None,
    cache: Folder | None = None,
) -> pd.DataFrame:
    """Do what `run` does, but return a row for each fit instead of the means.

    Returns
    -------
    DataFrame
        Columns ``scenario``, ``method``, ``repetition``, ``order``, ``error`` and the scores.
    """
    check_count("repetitions", repetitions, 1)
    if not (isinstance(scenarios, Mapping) and isinstance(methods, Mapping)):
        raise ValueError("scenarios and methods must each be a dict from labels to functions.")
    scores = check_scores(scores)
    methods = {m: reusable(f) for m, f in methods.items()}
    seed = int(np.random.default_rng(rng).integers(2**63))
    done = load(cache) if cache else {}
    if cache and rng is None:
        seed = done.get("seed", seed)
        save(cache, "seed", seed)

    # A fit is filed under the key of its scenario and method, and its repetition.
    keys = {
        (s, m): fingerprint((s, scenarios[s], m, methods[m], scores, seed)) if cache else (s, m)
        for s, m in product(scenarios, methods)
    }
    tasks = [
        joblib.delayed(_fit_all)(s, r, scenarios[s], todo, scores, seed)
        for r, s in product(range(repetitions), scenarios)
        if (todo := {m: f for m, f in methods.items() if (keys[s, m], r) not in done})
    ]
    workers = joblib.Parallel(n_jobs=n_jobs, return_as="generator_unordered")
    for s, r, finished in progress(workers(tasks), "study", total=len(tasks)):
        for m, found in finished.items():
            done[keys[s, m], r] = found
            if cache and None not in found:  # A failure may pass, as a lack of memory does.
                save(cache, (keys[s, m], r), found)

    rows = []
    for (s, m), key in keys.items():
        answers = [done[key, r] for r in range(repetitions)]
        several = set().union(*answers) - {m, None}
        for name, (r, found) in product(m if several else [m], enumerate(answers)):
            rows.append((s, name, r, *(found.get(None) or found[name])))
    return pd.DataFrame(
        rows, columns=["scenario", "method", "repetition", "order", "error", *scores]
    )


def _fit_all(
    label: Any,
    repetition: int,
    scenario: Scenario,
    methods: Mapping[Any, Method],
    scores: Named,
    seed: int,
) -> tuple[Any, int, dict[Any, Rows]]:
    """Draw one data set, and give every method a copy with shuffled columns."""
    with np.printoptions(legacy="1.25"):  # so that 50 and np.int64(50) draw equal data
        rng = np.random.default_rng([seed, zlib.crc32(repr(label).encode()), repetition])
    data, truth = scenario(rng)
    data = as_frame(data)
    shuffle = rng.permutation(data.shape[1])
    method_seed = int(rng.integers(2**63))
    found = {}
    for m, method in methods.items():
        try:
            answer = seeded(method)(data.take(shuffle, axis=1), method_seed)
            if isinstance(m, tuple) and isinstance(answer, Mapping):
                results = {name: as_result(answer[name]) for name in m}
            else:
                results = {m: as_result(answer)}
            found[m] = {
                name: (result.order, "", *(float(f(result, truth)) for f in scores.values()))
                for name, result in results.items()
            }
        except Exception as error:
            found[m] = {None: (None, f"{type(error).__name__}: {error}", *[np.nan] * len(scores))}
    return label, repetition, found
