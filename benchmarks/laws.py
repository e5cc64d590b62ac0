"""Pairs of one-dimensional laws, with their true divergences by quadrature."""

from dataclasses import dataclass

import numpy as np
from scipy import stats


class Mixture:
    """Continuous laws and point masses (plain numbers), each with its weight."""

    def __init__(self, *parts):
        self.parts = parts
        self.atoms = {part: weight for weight, part in parts if np.isscalar(part)}
        self.curves = [(weight, part) for weight, part in parts if not np.isscalar(part)]

    def draw(self, n, rng):
        sizes = rng.multinomial(n, [weight for weight, _ in self.parts])
        draws = [
            np.full(size, float(part)) if np.isscalar(part) else part.rvs(size, random_state=rng)
            for size, (_, part) in zip(sizes, self.parts, strict=True)
        ]
        return rng.permutation(np.concatenate(draws))

    def pdf(self, x):
        return sum(weight * part.pdf(x) for weight, part in self.curves)

    def cdf(self, x):
        """Of the continuous part alone."""
        return sum(weight * part.cdf(x) for weight, part in self.curves)

    def grid(self, points=4001):
        levels = stats.norm.cdf(np.linspace(-6, 6, points))
        return np.unique(np.concatenate([[], *(part.ppf(levels) for _, part in self.curves)]))


def law(part):
    return part if isinstance(part, Mixture) else Mixture((1.0, part))


def discrete(distribution, values):
    masses = distribution.pmf(values)
    return Mixture(*zip(masses / masses.sum(), values, strict=True))


def rounded_normal(mean, step):
    values = np.round(np.arange(-7, 7 + step, step), 6)
    masses = stats.norm.pdf(values, mean)
    return Mixture(*zip(masses / masses.sum(), values, strict=True))


@dataclass
class Pair:
    sample: Mixture
    reference: Mixture

    def __post_init__(self):
        laws = self.sample, self.reference = law(self.sample), law(self.reference)
        edges = np.union1d(self.sample.grid(), self.reference.grid())
        middles, atoms = (edges[1:] + edges[:-1]) / 2, [*self.reference.atoms]
        self.p, self.q = (
            np.append(one.pdf(middles) * np.diff(edges), [one.atoms.get(a, 0) for a in atoms])
            for one in laws
        )
        self.p, self.q = self.p[self.q > 0], self.q[self.q > 0]

    def draw(self, n, m, rng):
        return self.sample.draw(n, rng), self.reference.draw(m, rng)

    def truth(self, measure="kl"):
        from scipy.special import rel_entr

        p, q = self.p, self.q
        return {
            "kl": rel_entr(p, q),
            "psi": rel_entr(p, q) + rel_entr(q, p),
            "js": (rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)) / 2,
            "hellinger": (np.sqrt(p) - np.sqrt(q)) ** 2 / 2,
            "tv": np.abs(p - q) / 2,
            "chi2": (p - q) ** 2 / q,
        }[measure].sum()

    def bound(self, n, m):
        """The least RMSE of a regular estimator of KL; 1 / n where the laws are equal."""
        p, q = self.p[self.p > 0], self.q[self.p > 0]
        variance = (p @ np.log(p / q) ** 2 - self.truth() ** 2) / n + self.truth("chi2") / m
        return max(np.sqrt(max(variance, 0)), 1 / n)


N = stats.norm
SUITE = {
    "equal": Pair(N(), N()),
    **{f"shift {mean}": Pair(N(mean), N()) for mean in (0.1, 0.5, 1, 2)},
    "wider": Pair(N(0, 1.3), N()),
    "narrower": Pair(N(), N(0, 2)),
    "exponential": Pair(stats.expon(), stats.expon(scale=2)),
    "lognormal": Pair(stats.lognorm(1.5, scale=1.5), stats.lognorm(1.5)),
    "Cauchy": Pair(stats.cauchy(1), stats.cauchy()),
    "beta": Pair(stats.beta(2, 5), stats.uniform()),
    "step": Pair(stats.uniform(0.2, 0.5), stats.uniform()),
    "two modes": Pair(Mixture((0.5, N(-1, 0.4)), (0.5, N(1, 0.4))), N()),
    "spike": Pair(Mixture((0.95, N()), (0.05, N(1, 0.02))), N()),
    "zeros": Pair(*(Mixture((w, 0), (1 - w, stats.lognorm(1))) for w in (0.3, 0.5))),
}
OTHERS = {
    "gamma": Pair(stats.gamma(3), stats.gamma(2, scale=1.3)),
    "Weibull": Pair(stats.weibull_min(2), stats.weibull_min(1.3)),
    "skew normal": Pair(stats.skewnorm(3), N(0.5)),
    "t(5) and t(2)": Pair(stats.t(5), stats.t(2)),
    "Pareto": Pair(stats.pareto(2), stats.pareto(1.4)),
    "Laplace": Pair(stats.laplace(0.4), stats.laplace()),
    "two betas": Pair(stats.beta(2, 2), stats.beta(0.8, 1.2)),
    "triangle": Pair(stats.triang(0.3), stats.uniform()),
    "reweighted": Pair(*(Mixture((w, N(-3)), (1 - w, N(2, 0.5))) for w in (0.3, 0.5))),
    "bump": Pair(Mixture((0.85, N()), (0.15, N(-0.7, 0.15))), N()),
    "capped": Pair(*(Mixture((w, 1), (1 - w, stats.beta(a, 1))) for w, a in ((0.2, 2), (0.1, 1)))),
    "Poisson": Pair(*(discrete(stats.poisson(mean), np.arange(30)) for mean in (4.6, 4))),
    "rounded": Pair(rounded_normal(0.5, 0.1), rounded_normal(0, 0.1)),
}
