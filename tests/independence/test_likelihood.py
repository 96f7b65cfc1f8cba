import numpy as np
import pytest
from scipy import optimize

from heavytails.independence.likelihood import likelihood_ratio, orthonormal
from tests.support import recorded, reference_input


def test_agrees_with_emplik():
    data = reference_input("bang4_slides")
    a, b = (data - data.mean())[["X1", "X2"]].to_numpy().T
    e = b - a * (a @ b) / (a @ a)
    moments = [
        [a**2 * e, a * e**2],
        [a**2 * e, a * e**2, a**3 * e, a * e**3],
        [(a**2 * b)[:50], (a * b**2)[:50]],
        [a**2 * b, a * b**2],
    ]
    for rows, case in zip(moments, recorded("emplik_el_test", "bang4_slides"), strict=True):
        assert likelihood_ratio(np.array(rows)) == pytest.approx(case["minus_2_log_lr"], rel=1e-6)


def test_one_mean_agrees_with_root_finding_when_a_single_row_must_carry_the_weight():
    g = np.r_[np.random.default_rng(0).lognormal(0, 2, 500), -0.01]
    root = optimize.brentq(lambda t: np.sum(g / (1 + t * g)), 0, 100 - 1e-9)
    assert likelihood_ratio(g[None]) == pytest.approx(2 * np.log1p(root * g).sum())


def test_scales_and_redundant_rows_change_nothing():
    g = np.random.default_rng(0).normal(0.1, size=(2, 200))
    changed = np.array([1e4 * g[0], 1e-4 * g[1], g[0] + g[1], 0 * g[0]])
    assert likelihood_ratio(changed) == pytest.approx(likelihood_ratio(g))


def test_the_ceiling_ends_a_search_with_no_maximum_and_leaves_others_alone():
    rng = np.random.default_rng(0)
    assert likelihood_ratio(rng.exponential(size=(2, 100)), ceiling=500) == 500
    g = rng.normal(0.2, size=(3, 200))
    full = likelihood_ratio(g)
    assert likelihood_ratio(g, ceiling=full + 1) == pytest.approx(full)
    assert likelihood_ratio(g, ceiling=full - 1) == full - 1


@pytest.mark.parametrize("shape", [(1, 3), (3, 5), (8, 12)])
def test_a_long_search_on_few_rows_reaches_the_ceiling(shape):
    for g in np.random.default_rng(0).normal(size=(5, *shape)):
        g[0] = np.abs(g[0])  # no weights give this a zero mean
        assert likelihood_ratio(g) == 1e4


def test_orthonormal_rows_keep_the_span():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    rows = orthonormal(np.array([a, b, a - b]))
    assert rows @ rows.T == pytest.approx(np.diag([0, 1, 1]))
    assert rows.T @ (rows @ a) == pytest.approx(a)
