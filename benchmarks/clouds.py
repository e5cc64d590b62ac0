"""Pairs of laws in several dimensions, and pairs of variables, with known truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special, stats


def normal(d, mean=0.0, correlation=0.0, variance=1.0, correlated=None):
    covariance = np.eye(d)
    covariance[:correlated, :correlated] = correlation
    np.fill_diagonal(covariance, 1)
    return stats.multivariate_normal(np.zeros(d) + mean, covariance * variance)


class Blend:
    """An even mixture."""

    def __init__(self, *parts):
        self.parts = parts

    def rvs(self, n, random_state):
        draws = np.array([part.rvs(n, random_state=random_state) for part in self.parts])
        return draws[random_state.integers(len(draws), size=n), np.arange(n)]

    def logpdf(self, x):
        return special.logsumexp([p.logpdf(x) for p in self.parts], axis=0) - np.log(
            len(self.parts)
        )


@dataclass
class Curved:
    """Standard normals, but the second is a function of the first, plus noise."""

    d: int
    function: object
    noise: float

    def rvs(self, n, random_state):
        x = random_state.normal(size=(n, self.d))
        x[:, 1] = self.function(x[:, 0]) + self.noise * x[:, 1]
        return x

    def logpdf(self, x):
        second = stats.norm.logpdf(x[:, 1], self.function(x[:, 0]), self.noise)
        return stats.norm.logpdf(np.delete(x, 1, axis=1)).sum(axis=1) + second


def swirl(x):
    angle = 0.5 * (x[:, 0] ** 2 + x[:, 1] ** 2)
    turned = (x[:, 0] + 1j * x[:, 1]) * np.exp(1j * angle)
    return np.column_stack([turned.real, turned.imag, x[:, 2:]])


def shear(x):
    return x + np.column_stack([0 * x[:, 0], np.sin(1.5 * x[:, :-1])])


@dataclass
class Clouds:
    sample: object
    reference: object
    bend: object = None  # an invertible map, which keeps the truth

    def draw(self, n, rng):
        draws = [law.rvs(n, random_state=rng) for law in (self.sample, self.reference)]
        return [self.bend(x) for x in draws] if self.bend else draws

    @cached_property
    def truth(self):
        x = self.sample.rvs(400_000, random_state=np.random.default_rng(0))
        return np.mean(self.sample.logpdf(x) - self.reference.logpdf(x))


def student(d, freedom, mean=0.0):
    return stats.multivariate_t(np.zeros(d) + mean, np.eye(d), freedom)


SUITE = {
    "2-d correlation": Clouds(normal(2, correlation=0.7), normal(2)),
    "5-d means": Clouds(normal(5, 0.3), normal(5)),
    "5-d correlations": Clouds(normal(5, correlation=0.5), normal(5)),
    "10-d one mean": Clouds(normal(10, np.eye(10)[0]), normal(10)),
    "10-d variances": Clouds(normal(10, variance=0.7), normal(10)),
    "20-d one pair": Clouds(normal(20, correlation=0.7, correlated=2), normal(20)),
    "4-d both": Clouds(normal(4, np.array([0.1, 0.3, 0.6, 0.9]), 0.5), normal(4, correlation=0.1)),
}
OTHERS = {
    "2-d three modes": Clouds(
        Blend(*(normal(2, np.array(at), variance=0.2) for at in ((1, 0), (-1, 1), (-0.5, -1)))),
        normal(2),
    ),
    "8-d two modes": Clouds(
        Blend(normal(8, 0.5, variance=0.7), normal(8, -0.4)), normal(8, variance=1.2)
    ),
    "4-d cross": Clouds(Blend(*(normal(4, 0, c, correlated=2) for c in (0.9, -0.9))), normal(4)),
    "3-d t, shifted": Clouds(student(3, 3, 0.5), student(3, 3)),
    "10-d normal and t": Clouds(normal(10), student(10, 3)),
    "2-d wave": Clouds(Curved(2, lambda x: np.sin(2 * x), 0.5), normal(2)),
    "12-d parabola": Clouds(Curved(12, lambda x: 0.3 * (x * x - 1), 0.7), normal(12)),
    "3-d swirl": Clouds(normal(3, 0.4, 0.5), normal(3), swirl),
    "6-d shear": Clouds(normal(6, 0.2, 0.3), normal(6), shear),
    "5-d odd units": Clouds(normal(5, 0.3), normal(5), lambda x: np.exp(x) * 100.0 ** np.arange(5)),
}


def correlated(rho, f=lambda x: x, g=lambda y: y):
    def draw(n, rng):
        x, noise = rng.normal(size=(2, n))
        return f(x), g(rho * x + np.sqrt(1 - rho**2) * noise)

    return draw, -np.log(1 - rho**2) / 2


def additive(x_law, function, noise):
    """y = function(x) + noise, so the truth is the entropy of y less that of the noise."""
    means = function(x_law.ppf((np.arange(2000) + 0.5) / 2000))
    y, step = np.linspace(
        means.min() + noise.ppf(1e-7), means.max() + noise.isf(1e-7), 2000, retstep=True
    )
    truth = special.entr(noise.pdf(y[:, None] - means).mean(axis=1)).sum() * step - noise.entropy()

    def draw(n, rng):
        x = x_law.rvs(n, random_state=rng)
        return x, function(x) + noise.rvs(n, random_state=rng)

    return draw, float(truth)


def dependent_pairs():
    uniform, bell = stats.uniform(), stats.norm()
    return {
        **{f"correlation {rho}": correlated(rho) for rho in (0, 0.3, 0.6, 0.9, 0.99)},
        "long tails": correlated(0.75, np.exp, lambda y: y**3),
        "wiggly": correlated(0.75, lambda x: x + 0.3 * np.sin(3 * x), np.tanh),
        "parabola": additive(bell, np.square, stats.norm(0, 1)),
        "sine": additive(uniform, lambda x: np.sin(4 * np.pi * x), stats.norm(0, 0.5)),
        "uniform noise": additive(uniform, lambda x: x, stats.uniform(0, 0.75)),
        "step": additive(bell, np.sign, stats.laplace(0, 0.7)),
        "vee": additive(uniform, lambda x: abs(x - 0.5), stats.norm(0, 0.1)),
    }
