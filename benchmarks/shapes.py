"""Densities with known truth, and the L1 error of an estimate."""

import numpy as np
from scipy import stats

from benchmarks.laws import Mixture, law


def normals(*parts):
    return Mixture(*((weight, stats.norm(mean, sd)) for weight, mean, sd in parts))


def both_signs(weight, mean, sd):
    return (weight, -mean, sd), (weight, mean, sd)


# The first fifteen are from Marron and Wand, "Exact mean integrated squared error" (1992).
SUITE = {
    "Gaussian": normals((1, 0, 1)),
    "skewed": normals((0.2, 0, 1), (0.2, 1 / 2, 2 / 3), (0.6, 13 / 12, 5 / 9)),
    "strongly skewed": normals(*((1 / 8, 3 * ((2 / 3) ** i - 1), (2 / 3) ** i) for i in range(8))),
    "kurtotic": normals((2 / 3, 0, 1), (1 / 3, 0, 0.1)),
    "outlier": normals((0.1, 0, 1), (0.9, 0, 0.1)),
    "bimodal": normals(*both_signs(0.5, 1, 2 / 3)),
    "separated": normals(*both_signs(0.5, 1.5, 0.5)),
    "skewed bimodal": normals((0.75, 0, 1), (0.25, 1.5, 1 / 3)),
    "trimodal": normals(*both_signs(0.45, 1.2, 0.6), (0.1, 0, 0.25)),
    "claw": normals((0.5, 0, 1), *((0.1, i / 2 - 1, 0.1) for i in range(5))),
    "double claw": normals(
        *both_signs(0.49, 1, 2 / 3), *((1 / 350, (i - 3) / 2, 0.01) for i in range(7))
    ),
    "asymmetric claw": normals(
        (0.5, 0, 1), *((2 ** (1 - i) / 31, i + 0.5, 2**-i / 10) for i in range(-2, 3))
    ),
    "asymmetric double claw": normals(
        *both_signs(0.46, 1, 2 / 3),
        *((1 / 300, -i / 2, 0.01) for i in (1, 2, 3)),
        *((7 / 300, i / 2, 0.07) for i in (1, 2, 3)),
    ),
    "smooth comb": normals(
        *((2 ** (5 - i) / 63, (65 - 96 / 2**i) / 21, 32 / 63 / 2**i) for i in range(6))
    ),
    "discrete comb": normals(
        *((2 / 7, (12 * i - 15) / 7, 2 / 7) for i in range(3)),
        *((1 / 21, 2 * i / 7, 1 / 21) for i in (8, 9, 10)),
    ),
    "exponential": law(stats.expon()),
    "lognormal": law(stats.lognorm(1.5)),
    "uniform": law(stats.uniform()),
    "t(2)": law(stats.t(2)),
}
OTHERS = {
    "Laplace": law(stats.laplace()),
    "triangle": law(stats.triang(0.3)),
    "steps": Mixture(
        (0.5, stats.uniform(0, 3)), (0.3, stats.uniform(1, 1)), (0.2, stats.uniform(2.5, 0.5))
    ),
    "two boxes": Mixture((0.6, stats.uniform()), (0.4, stats.uniform(2, 2))),
    "half normal": law(stats.halfnorm()),
    "gamma(2)": law(stats.gamma(2)),
    "chi2(1)": law(stats.chi2(1)),
    "beta(2, 5)": law(stats.beta(2, 5)),
    "arcsine": law(stats.arcsine()),
    "Cauchy": law(stats.cauchy()),
    "Pareto": law(stats.pareto(1.5)),
    "far modes": Mixture((0.7, stats.logistic()), (0.3, stats.gumbel_r(1000, 3))),
    "ramp on a bell": Mixture((0.6, stats.norm()), (0.4, stats.expon(0.5, 0.5))),
}


def l1_error(truth, pdf):
    """Twice the mass that the estimate lacks, which is the L1 distance if its total is 1."""
    edges = truth.grid(2001)
    middles, masses = (edges[1:] + edges[:-1]) / 2, np.diff(truth.cdf(edges))
    return 2 * np.maximum(masses - np.nan_to_num(pdf(middles)) * np.diff(edges), 0).sum()
