"""One pair of columns: which is the cause?"""

from dataclasses import replace

from ..._core.knowledge import check_knowledge
from ..._core.numbers import two_columns
from ..._core.result import Result
from ..._core.support import Name
from ..._core.table import Data, check_table
from . import analyse


def cause_effect(data: Data, x: Name, y: Name, *, scale: str | None = None) -> Result:
    r"""Guess which of two columns is the cause, and draw the arrow only if it is shown.

    This is `discover` for one pair, without lags. In each direction the candidates are a Gaussian
    copula, a line, a curve with additive noise, a curve with a changing spread and, for counts, a
    Poisson regression. With :math:`Y = f(X) + \sigma(X)\,e`, a model gains

    .. math:: n \big(\hat h(Y) - \hat h(e)\big) - \sum_m \log \sigma(X_m)

    nats, less one for each parameter. The direction that gains more is the guess.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. Only the two columns are read.
    x, y : column names
        The pair, in either order.
    scale : str, optional
        The scale of both columns, as in `adaptive_lingam`. By default the curves see the data as
        given, and the line may choose.

    Returns
    -------
    Result
        `order` is always the best guess, which on real data is little better than chance. `edges`
        has no row if the columns look independent, and otherwise one, as in `discover`.

    Examples
    --------
    >>> import numpy as np, heavytails as ht
    >>> dose, noise = np.random.default_rng(0).normal(size=(2, 1_000))
    >>> data = {"response": np.tanh(2 * dose) + 0.3 * noise, "dose": dose}
    >>> ht.cause_effect(data, "response", "dose").edges[["source", "target", "kind"]]
      source    target      kind
    0   dose  response  directed
    """
    table = check_table(two_columns(data, x, y), gaps=True, few_valued=True, regresses=True)
    result = analyse(table, check_knowledge(table.names), None, scale, in_time=False)
    return replace(result, method="cause_effect")
