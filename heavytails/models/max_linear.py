"""Max-linear models, in which each variable takes the largest of its inputs and not their sum."""

from typing import NoReturn

import numpy as np

from .sem import LinearSEM


class MaxLinearSEM(LinearSEM):
    r"""The model :math:`X_j = \max(\varepsilon_j, \max_i w_{ij} X_i)`.

    It has the arguments and methods of `LinearSEM`. Weights and noises must be non-negative, and
    the noise is Fréchet with index 2 by default. A total effect is the weight of the best path.
    `counterfactual` and `blame` are refused. See Gissibl and Klüppelberg (2018).

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.MaxLinearSEM({("rain", "river"): 2.0})
    >>> print(sem.tail_dependence().loc["rain", "river"].round(3))
    0.8
    """

    _join = np.maximum
    _family = "invweibull"  # SciPy's name for the Fréchet law

    def _check(self) -> None:
        lowest = [
            law.support()[0] if hasattr(law, "support") else law for law in self.noise.values()
        ]
        if min([*self.weights.values(), *lowest], default=0) < 0:
            raise ValueError("A max-linear model needs weights and noises that are never negative.")

    def _numbers(self, frame: object) -> NoReturn:
        raise TypeError("A maximum hides the smaller noises, so no row reveals its own shocks.")

    def _equation(self, terms: list[str]) -> str:
        return f"max({', '.join(terms)})" if len(terms) > 1 else terms[0]
