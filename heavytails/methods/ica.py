"""ICA-LiNGAM: unmix the data into independent noises, and read the graph off the matrix.

In a linear model the noises are (I - Wᵀ)X, so independent component analysis estimates I - Wᵀ,
but with its rows in any order and on any scale. Acyclicity settles both.
"""

import warnings

import numpy as np
import scipy
from sklearn.decomposition import fastica
from sklearn.exceptions import ConvergenceWarning

from .._core.context import adjusted
from .._core.knowledge import Before, Forbid, Tiers, check_knowledge
from .._core.options import check_count
from .._core.result import Result
from .._core.support import Floats, Ints, Seed, progress
from .._core.table import Data, check_table
from .._numerics.gaps import filled
from .._numerics.parents import triangular_factor
from .ordered import ordered_graph

_STARTS = 3  # a start that fails is mostly a sign of Gaussian noise, which no restart cures


def ica_order(unmixing: Floats) -> tuple[Ints, Floats]:
    r"""Read a causal order and the weights off an unmixing matrix :math:`U`.

    Its rows are permuted to maximise :math:`\prod_j |U_{jj}|`, and then
    :math:`w_{ij} = -U_{ji} / U_{jj}`. Next in the order is always the variable with the least
    weight coming in from those that are left.
    """
    sizes = np.log(np.abs(unmixing.T).clip(1e-300))
    unmixing = unmixing[scipy.optimize.linear_sum_assignment(sizes, maximize=True)[1]]
    weights = np.eye(len(unmixing)) - unmixing.T / unmixing.diagonal()
    incoming = unmixing**2 / (unmixing**2).sum(axis=0)  # an entry's error grows with its column
    np.fill_diagonal(incoming, 0)
    left, order = list(range(len(unmixing))), []
    while left:
        order.append(left.pop(incoming[left][:, left].sum(axis=1).argmin()))
    return np.array(order), weights


def ica_lingam(
    data: Data,
    *,
    max_iterations: int = 200,
    rng: Seed = None,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
) -> Result:
    r"""Find the causal order and graph by independent component analysis (Shimizu et al., 2006).

    FastICA estimates a matrix :math:`U` that makes the entries of :math:`UX` independent, and the
    order makes :math:`U` nearly triangular. The pruning and the assumptions are those of
    `direct_lingam`. FastICA often converges on Gaussian data too, to an arbitrary answer.

    Parameters
    ----------
    data, before, tiers, forbid
        As in `direct_lingam`.
    max_iterations : int
        The limit for one run of FastICA. The first run starts from the variables themselves.
    rng : int or Generator, optional
        The source of up to two random starts, if the first run does not converge.

    Returns
    -------
    Result
        The order and the weighted edges. ``settings["converged"]`` says whether FastICA
        converged, and ``details["unpruned"]`` holds the weights :math:`-U_{ji} / U_{jj}`.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.LinearSEM({("rain", "river"): 0.8, ("river", "lake"): 0.5})
    >>> ht.ica_lingam(sem.sample(5_000, rng=0)[["lake", "rain", "river"]], rng=0).order
    ('rain', 'river', 'lake')
    """
    max_iterations = check_count("max_iterations", max_iterations, 1)
    table = adjusted(check_table(data, regresses=True, gaps=True))
    knowledge = check_knowledge(table.names, before=before, tiers=tiers, forbid=forbid)
    whole = filled(table)
    unmixing, converged = _unmix(whole.standardised, max_iterations, np.random.default_rng(rng))
    order, unpruned = ica_order(unmixing)
    failure = (
        f"ICA did not converge in {max_iterations} iterations from any of {_STARTS} starts, so do "
        "not trust this order. The noise may be nearly Gaussian, or the rows too few."
    )
    return Result(
        **ordered_graph(table, whole, knowledge, order),
        method="ICA-LiNGAM",
        settings={"converged": converged},
        notes=() if converged else (failure,),
        details={"unpruned": table.frame(whole.in_user_units(unpruned))},
    )


def _unmix(values: Floats, limit: int, rng: np.random.Generator) -> tuple[Floats, bool]:
    """Return the unmixing matrix of standardised variables, and whether FastICA converged."""
    whitening, white = _whiten(values)
    start = np.eye(len(values))
    for _ in progress(range(_STARTS), "ICA-LiNGAM"):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            _, rotation, _, steps = fastica(
                white, whiten=False, w_init=start, max_iter=limit + 1, tol=1e-5, return_n_iter=True
            )
        if steps <= limit:
            break
        start = rng.normal(size=start.shape)
    return rotation @ whitening, steps <= limit


def _whiten(values: Floats) -> tuple[Floats, Floats]:
    """Return a matrix that decorrelates the variables, and the (n, p) table that it makes.

    FastICA can amplify a rounding error into a different answer. So the table is rounded, and its
    own values arrange its rows, columns and signs: the user's layout then changes no bit.
    """
    _, spread, axes = np.linalg.svd(triangular_factor(values) / np.sqrt(values.shape[1]))
    whitening = axes.T / spread @ axes
    white = (values.T @ whitening).astype(np.float32).astype(np.float64)
    white = white[np.vecdot(white, white).argsort()]
    columns = np.abs(white[-1]).argsort()
    signs = np.copysign(1, white[-1, columns])
    return whitening[columns] * signs[:, None], white[:, columns] * signs
