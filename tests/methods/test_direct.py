from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import heavytails as ht
from heavytails._numerics.scaling import standardise
from heavytails.methods.direct import plain_direct_order
from heavytails.methods.pairwise import entropy
from tests.support import recorded, reference_input, reference_truth, shuffled


def plain_entropy(u):
    u = (u - u.mean()) / u.std()
    tails = np.mean(np.logaddexp(u, -u)) - np.log(2) - 0.37457
    return stats.norm.entropy() - 79.047 * tails**2 - 7.4129 * np.mean(u * np.exp(-(u**2) / 2)) ** 2


def residual(y, x):
    return y - (y @ x) / (x @ x) * x


def plain_ratio(x, y):
    forward = plain_entropy(x) + plain_entropy(residual(y, x))
    return plain_entropy(y) + plain_entropy(residual(x, y)) - forward


def plain_order(data, before=()):
    """Every pair in every round, with no code of the package."""
    left, order = {name: (x - x.mean()).to_numpy() for name, x in data.items()}, []
    while left:
        penalty = dict.fromkeys(left, 0)
        for a, b in combinations(left, 2):
            ratio = plain_ratio(left[a], left[b])
            penalty[a if ratio < 0 else b] += ratio**2
        blocked = {later for earlier, later in before if earlier in left}
        order.append(min(left.keys() - blocked, key=penalty.get))
        source = left.pop(order[-1])
        left = {name: residual(x, source) for name, x in left.items()}
    return tuple(order)


@pytest.mark.parametrize("n", [10, 16, 1001])
def test_entropy_follows_its_formula(n):
    rows = stats.nct(2, 1).rvs((3, n), random_state=0)
    assert entropy(standardise(rows)) == pytest.approx([plain_entropy(row) for row in rows])


@pytest.mark.parametrize("noise", [stats.uniform(), stats.t(2), stats.pareto(0.7)])
def test_single_precision_costs_little_and_hides_the_order_of_the_rows(noise):
    rows = standardise(ht.studies.random_sem(6, noise=noise, rng=0).sample(20_000, rng=0).values.T)
    assert entropy(rows) == pytest.approx([plain_entropy(row) for row in rows], abs=2e-5)
    assert entropy(rows[:, ::-1]) == pytest.approx(entropy(rows), abs=1e-12)


@pytest.mark.parametrize("noise", [stats.uniform(), stats.norm(), stats.expon(), stats.t(0.7)])
@pytest.mark.parametrize(("n", "p"), [(50, 4), (1_500, 12)])
def test_the_shortcuts_do_not_change_the_order(noise, n, p):
    data = shuffled(ht.studies.random_sem(p, noise=noise, rng=0).sample(n, rng=1))
    order = ht.direct_lingam(data).order
    assert order == tuple(data.columns[plain_direct_order(data.values.T)]) == plain_order(data)


def test_the_recorded_input_gives_the_true_graph():
    result = ht.direct_lingam(shuffled(reference_input("lingam6")))
    truth = reference_truth("lingam6")
    found = result.edges.set_index(["source", "target"])["weight"].to_dict()
    assert found == pytest.approx({(a, b): w for a, b, w in truth.edges(data="weight")}, abs=0.06)
    theirs = recorded("causalXtreme_direct_lingam", "lingam6")[0]["order"]
    assert ht.metrics.is_valid_order(theirs, result.to_networkx())


def test_known_precedence_is_obeyed_even_against_the_data():
    data = shuffled(ht.studies.wang_drton_sem(8, rng=0).sample(1_000, rng=0))
    before = [("X6", "X2"), ("X2", "X1")]
    order = ht.direct_lingam(data, before=before).order
    assert order.index("X6") < order.index("X2") < order.index("X1")
    assert order == plain_order(data, before)


@pytest.mark.parametrize(
    ("before", "message"),
    [([("X1", "X2"), ("X2", "X1")], "contradicts"), ([("X1", "hail")], "'hail'")],
)
def test_bad_precedence_is_refused(before, message):
    with pytest.raises(ValueError, match=message):
        ht.direct_lingam(reference_input("lingam6"), before=before)
