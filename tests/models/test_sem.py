import numpy as np
import pytest
from scipy import stats

import heavytails as ht
from tests.support import recorded, reference_truth

DIAMOND = {("a", "b"): 0.8, ("a", "c"): -0.7, ("b", "d"): 0.5, ("c", "d"): 1.2}


@pytest.mark.parametrize("name", ["tail_positive", "tail_mixed"])
def test_population_psi_equals_the_recorded_values_of_causalxtreme(name):
    weights = {(a, b): w for a, b, w in reference_truth(name).edges(data="weight")}
    for case in recorded("causalXtreme_psi_population", name):
        sem, names = (
            ht.LinearSEM(weights, noise=stats.t(case["tail_index"])),
            case["matrix"]["names"],
        )
        theirs = np.array(case["matrix"]["values"], dtype=float)
        np.testing.assert_allclose(sem.tail_coefficients(tail="both").loc[names, names], theirs)


def test_paths_that_cancel_leave_no_tail_link():
    sem = ht.LinearSEM({("a", "b"): 0.1, ("b", "c"): 3, ("a", "c"): -0.3})  # 0.1 * 3 != 0.3
    assert sem.total_effects().loc["a", "c"] == 0
    assert sem.tail_coefficients().loc["a", "c"] == sem.tail_coefficients().loc["c", "a"] == 0.5


@pytest.mark.parametrize(
    ("noise", "tail"),
    [
        (stats.cauchy(), "upper"),
        (stats.nct(1, 1), "lower"),
        (stats.nct(1, 1), "both"),
        (stats.pareto(1), "upper"),
        (stats.levy_stable(0.9, 0.5), "upper"),
        (dict(zip("abcd", map(stats.cauchy, [0, 5, 0, 0], [1, 3, 0.5, 2]), strict=True)), "both"),
        (dict(zip("abcd", map(stats.t, [0.5, 3, 3, 3]), strict=True)), "upper"),
    ],
)
def test_population_values_are_the_limits_of_the_estimates(noise, tail):
    sem = ht.LinearSEM(DIAMOND, noise=noise)
    estimate = ht.tail_coefficients(sem.sample(1_000_000, rng=0), k=500, tail=tail)
    np.testing.assert_allclose(estimate, sem.tail_coefficients(tail=tail), atol=0.06)


@pytest.mark.parametrize(
    ("noise", "tail"),
    [
        (stats.norm(), "upper"),
        (stats.lognorm(1), "upper"),
        (stats.pareto(2), "both"),
        (stats.levy_stable(2, 0), "upper"),
        (stats.levy_stable(1.5, 1), "lower"),
    ],
)
def test_population_values_need_a_power_law(noise, tail):
    with pytest.raises(ValueError, match="'a' has no power-law"):
        ht.LinearSEM({("a", "b"): 1}, noise=noise).tail_coefficients(tail=tail)


def test_a_stable_tail_has_its_size():
    laws = [stats.levy_stable(alpha=1, beta=0, scale=3), stats.cauchy(scale=3)]
    stable, cauchy = (
        ht.LinearSEM({("a", "b"): 1}, noise={"a": law, "b": stats.cauchy()}).tail_dependence()
        for law in laws
    )
    np.testing.assert_allclose(stable, cauchy)


def test_population_values_need_a_density():
    with pytest.raises(ValueError, match="continuous noise"):
        ht.LinearSEM({("a", "b"): 1}, noise=stats.zipf(2)).tail_coefficients()


def test_a_hidden_cause_acts_but_is_not_seen():
    sem = ht.LinearSEM({("h", "x"): 1, ("h", "y"): 1}, hidden=["h"])
    assert list(sem.sample(10, rng=0)) == ["x", "y"]
    assert sem.tail_coefficients().loc["x", "y"] == pytest.approx(0.75)


def test_an_intervention_moves_descendants_by_the_total_effect():
    sem = ht.LinearSEM(DIAMOND, noise=stats.Normal())
    shift = sem.intervene({"b": 3}).sample(5, rng=0) - sem.intervene({"b": 1}).sample(5, rng=0)
    np.testing.assert_allclose(shift, [2 * sem.total_effects().loc["b"]] * 5, atol=1e-12)
    assert ("a", "b") in sem.graph.edges
    assert ("a", "b") not in sem.intervene({"b": stats.norm()}).graph.edges


def test_samples_have_the_covariance_of_the_model():
    sem = ht.LinearSEM(dict(reversed(DIAMOND.items())), noise=stats.norm())
    effects = sem.total_effects()
    np.testing.assert_allclose(sem.sample(200_000, rng=0).cov(), effects.T @ effects, atol=0.04)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ht.LinearSEM({("a", "b"): 1, ("b", "a"): 1}), "cycle through 'a', 'b'"),
        (lambda: ht.LinearSEM({("a", "b"): 1}, noise={"a": stats.t(2)}), "no distribution for 'b'"),
        (lambda: ht.LinearSEM({("a", "b"): 1}, hidden=["c"]), "'c' is not known"),
        (lambda: ht.LinearSEM({("a", "b"): 1}).intervene({"c": 0}), "'c' is not known"),
        (lambda: ht.LinearSEM({("a", "b"): np.nan}), "finite number"),
        (lambda: ht.LinearSEM({("a", "b"): 1}, noise="t").sample(3), "SciPy distribution"),
    ],
)
def test_bad_models_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_density_that_loses_its_precision_far_out_still_shows_its_tails():
    sem = ht.LinearSEM({("a", "b"): 2}, noise=stats.jf_skew_t(2, 1))  # the indices are 2 and 4
    for tail, index in [("upper", 2), ("lower", 4)]:
        share = 2**index / (2**index + 1)
        assert sem.tail_coefficients(tail=tail).loc["b", "a"] == pytest.approx(
            0.5 + share / 2, abs=1e-4
        )


def test_a_power_law_that_is_cut_off_is_no_power_law():
    with pytest.raises(ValueError, match="no power-law"):
        ht.LinearSEM({("a", "b"): 1}, noise=stats.truncpareto(2, 1e9)).tail_coefficients()
