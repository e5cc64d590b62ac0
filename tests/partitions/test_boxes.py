import numpy as np
import pytest

from benchmarks.calibration import ar1
from saltus import Blocks, Spacing, Tree, divergence
from tests import naive


@pytest.mark.parametrize(("d", "slabs"), [(1, 64), (2, 8), (3, 4)])
def test_plug_in_matches_a_literal_implementation(d, slabs, rng):
    x, y = rng.normal(0.3, 1, (3000, d)), rng.normal(size=(3217, d))

    def blocks(ordered, depth):
        return [ordered[k * (len(ordered) // slabs) - 1] for k in range(1, slabs) if depth < d]

    def tree(ordered, depth):
        return [ordered[(len(ordered) - 1) // 2]] if len(ordered) // 2 >= 50 else []

    for scheme, cuts_of in ((Blocks(cell_size=50), blocks), (Tree(cell_size=50), tree)):
        expected = naive.plug_in(np.transpose(naive.box_counts(x, y, cuts_of)))
        assert divergence(x, y, scheme=scheme, estimator="plugin").value == pytest.approx(
            expected, abs=1e-12
        )
        assert 0 < divergence(x, y, scheme=scheme).value < expected


@pytest.mark.parametrize("scheme", [Blocks(cell_size=20), Tree(cell_size=20)])
def test_ties_constants_and_missing_values(scheme, rng):
    x, y = ({"a": np.zeros(900), "b": rng.poisson(mean, 900) * 1.0} for mean in (3, 1))
    x["b"][:5] = np.nan
    result = divergence(x, y, scheme=scheme)
    assert result.regions[0].where.startswith("b ")
    assert 0.3 < result.value < np.inf


def test_one_cell_is_an_error_that_says_what_would_work(rng):
    x = rng.normal(size=(1000, 5))
    with pytest.raises(ValueError, match="use cell_size=31 or less"):
        divergence(x, x, scheme=Blocks(cell_size=50))
    assert divergence(x, x, scheme=Blocks(cell_size=31), estimator="plugin").value == 0


@pytest.mark.parametrize("scheme", [Blocks, Tree])
def test_guarantees(scheme):
    assert scheme(exponent=0.75).guarantees["Theorem 1"].holds
    assert not scheme(cell_size=50).guarantees["Theorem 1"].holds


@pytest.mark.parametrize(
    ("scheme", "d", "rho"),
    [(Spacing(exponent=0.7), 1, 0), (Spacing(exponent=0.7), 1, 0.9), (Blocks(exponent=0.67), 2, 0)],
)
def test_the_plug_in_converges(scheme, d, rho, rng):
    def error(m):
        x = np.column_stack([ar1(m, rho, rng) + 0.5 / np.sqrt(d) for _ in range(d)])
        return (
            divergence(x, rng.normal(size=(m, d)), scheme=scheme, estimator="plugin").value - 0.125
        )

    errors = [np.sqrt(np.mean([error(m) ** 2 for _ in range(8)])) for m in (300, 10_000, 300_000)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.01
