"""How much of an answer survives a change of sample?

The classical bootstrap draws n rows with replacement. Its repeated rows look like dependence
to a test of independence, and like spikes to an estimate of entropy, so it favours false edges.
Half of the rows, drawn without replacement, are an honest sample of size n/2. A mean over them
varies around the full mean by σ²/(n/2) · (1 − ½) = σ²/n, just as it does in the bootstrap.
"""

import inspect
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain

import joblib
import numpy as np
import pandas as pd

from ..._core.calling import Method, as_result, reusable, seeded
from ..._core.canonical import canonical
from ..._core.dates import states_time
from ..._core.dependence import MIN_BLOCKS, blocks, serial_dependence
from ..._core.numbers import as_frame
from ..._core.options import check_count
from ..._core.result import Result
from ..._core.support import Name, Seed, progress
from ..._core.table import Data, Given, check_table
from .stability import Stability, edge_frequencies, precedence

_ROWS_PER_LAG = 10  # so that a lag costs a block a tenth of its rows


def bootstrap(
    method: Method,
    data: Data,
    *,
    n_resamples: int = 200,
    rng: Seed = None,
    given: Given = None,
    block: int | None = None,
    n_jobs: int | None = 1,
) -> Stability:
    """Run a method on random halves of the rows, and count what it finds.

    The frequencies measure sensitivity to the sample. They are not probabilities that an edge
    is real: a method whose assumptions fail can be wrong on every resample. A weak edge is found
    less often in half of the rows than it would be in a fresh sample of full size.

    Parameters
    ----------
    method : function
        Takes a DataFrame, and returns a `Result` or a sequence of column names. Fix its options
        with ``functools.partial`` or a lambda. One with an unset ``rng`` is given a seed.
    data : DataFrame or 2-D array
        A resample keeps the gaps, the text and the index, whose holes show
        this package's methods where rows were left out. Make your own lagged columns first.
    n_resamples : int
    rng : int or Generator, optional
        With the same `rng`, the same rows are drawn whatever the columns' order, names and
        units, the number of workers and, without blocks, the order of the rows.
    given : name or list of names, optional
        Columns or index levels of context, by default those of the method's ``partial``. If one
        marks eight groups or more, whole groups are drawn, as a panel's units are. This package's
        methods adjust for them, and one of yours gets them if it has an unset ``given``.
    block : int, optional
        Draw runs of this many consecutive rows, at most n/8, and keep them in time order. 1
        declares the rows independent. By default it is 1, unless neighbouring rows are alike in
        level or in size, have dates, or the method has ``lags``. Then it is about the largest of
        √n, twice the lag at which the likeness fades, and ten times the lags.
    n_jobs : int
        joblib's number of workers. −1 uses every core, which pays for a slow method.

    Returns
    -------
    Stability
        With `edges`, `precedes` and ``plot()``. A resample on which the method raises a
        ValueError, ArithmeticError or RuntimeError is left out, and counted in `failures`.

    Raises
    ------
    ValueError
        If the method fails on more than half of the resamples.

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 0.8}).sample(2_000, rng=0)
    >>> stability = ht.bootstrap(ht.direct_lingam, data, n_resamples=20, rng=0)
    >>> float(stability.precedes.loc["rain", "river"])
    1.0
    """
    if not callable(method):
        raise TypeError("The method comes first, uncalled: bootstrap(ht.direct_lingam, data).")
    check_count("n_resamples", n_resamples, 1)
    options = inspect.signature(reusable(method)).bind_partial()
    options.apply_defaults()
    given = options.arguments.get("given") if given is None else given
    is_ours = getattr(method, "func", method).__module__.startswith("heavytails.")
    frame = as_frame(data)
    try:
        table = check_table(frame, gaps=True, few_valued=True, given=given)
    except ValueError:  # a method of the user's own may know what to do with text
        if is_ours or given is not None:
            raise
        table = check_table(frame.select_dtypes(["number", "bool"]), gaps=True, few_valued=True)
    call = _with_context(method, [*table.counts["given"]], is_ours)
    frame = frame.take(table.positions).dropna(axis=1, how="all").set_axis(table.index)
    if table.timeline.problem and frame.index.nlevels == 1 and not states_time(frame.index):
        frame = frame.set_index(table.positions, append=bool(frame.index.name))  # to show the holes
    if block is None:
        lags = options.arguments.get("lags") or int(table.timeline.dated)
        labels = blocks(table, length=_ROWS_PER_LAG * lags)
    else:
        check_count(f"With {table.n} rows, block", block, 1, table.n // MIN_BLOCKS)
        labels = table.timeline.order.argsort() // block
    arranged = canonical(table)[1]  # so that the layout of the table does not matter
    numbers = pd.unique(labels[arranged])
    generator = np.random.default_rng(rng)
    count = len(numbers)

    def half() -> pd.DataFrame:
        chosen = generator.choice(count, count // 2, replace=False)
        return frame.iloc[
            arranged[chosen] if count == table.n else np.isin(labels, numbers[chosen])
        ]

    tasks = (
        joblib.delayed(_attempt)(call, half(), int(generator.integers(2**63)))
        for _ in range(n_resamples)
    )
    workers = joblib.Parallel(n_jobs=n_jobs, return_as="generator")
    outcomes = list(progress(workers(tasks), "bootstrap", total=n_resamples))
    results = tuple(outcome for outcome in outcomes if isinstance(outcome, Result))
    failures = dict(Counter(error for error in outcomes if isinstance(error, str)).most_common())
    if len(results) < n_resamples / 2:
        raise ValueError(
            f"The method failed on {n_resamples - len(results)} of {n_resamples} resamples, each "
            f"with half of the {table.n} rows. Most often: {next(iter(failures))}"
        )
    names = [*dict.fromkeys(chain(table.names, *(result.variables for result in results)))]
    grouped = labels is table.nuisance.groups
    length = 1 if grouped else block or table.n // count
    notes = []
    if length > 1 and not block and (found := serial_dependence(table)).block > 2 * length:
        notes.append(f"{found.symptom}, for longer than a block: expect too much confidence.")
    return Stability(
        precedes=precedence(results, names),
        edges=edge_frequencies(results),
        results=results,
        failures=failures,
        n_resamples=n_resamples,
        block=length,
        n_groups=count if grouped else 0,
        notes=tuple(notes),
    )


def _with_context(method: Method, given: list[Name], is_ours: bool) -> Method:
    """Return ``f(data, seed)``, which tells the method the context if it can take any."""
    if given and "given" in inspect.signature(method).parameters:
        return seeded(partial(method, given=given))
    call = seeded(method)
    if given and is_ours:  # it takes a checked table, which holds the context
        return lambda data, seed: call(check_table(data, gaps=True, given=given), seed)
    return call


def _attempt(call: Method, data: pd.DataFrame, seed: int) -> Result | str:
    try:
        answer = call(data, seed)
    except (ValueError, ArithmeticError, RuntimeError) as error:
        return f"{type(error).__name__}: {error}"
    return replace(as_result(answer), notes=(), details={})  # which can be large
