"""Pairs with known mutual information, of the kinds in Czyż et al., "Beyond Normal" (2023)."""

import numpy as np
from scipy import special, stats

from benchmarks.clouds import additive, correlated


def normals(covariance, width):
    """x is the first `width` columns."""

    def draw(n, rng):
        rows = rng.multivariate_normal(np.zeros(len(covariance)), covariance, n, method="cholesky")
        return rows[:, :width], rows[:, width:]

    blocks = covariance[:width, :width], covariance[width:, width:], covariance
    of_x, of_y, of_both = (np.linalg.slogdet(block)[1] for block in blocks)
    return draw, (of_x + of_y - of_both) / 2


def dense(width, rho):
    return normals(rho + (1 - rho) * np.eye(2 * width), width)


def sparse(width, *rhos):
    covariance = np.eye(2 * width)
    for place, rho in enumerate(rhos):
        covariance[place, width + place] = covariance[width + place, place] = rho
    return normals(covariance, width)


def student(width, freedom):
    def draw(n, rng):
        rows = rng.normal(size=(n, 2 * width)) / np.sqrt(rng.chisquare(freedom, (n, 1)))
        return rows[:, :width], rows[:, width:]

    def part(columns):
        half = (freedom + columns) / 2
        return special.gammaln(half) - half * special.digamma(half)

    return draw, part(0) + part(2 * width) - 2 * part(width)


def bent(task, bend):
    """An invertible map of each side keeps the truth."""
    draw, truth = task
    return lambda n, rng: tuple(map(bend, draw(n, rng))), truth


def spiral(speed):
    def bend(rows):
        turned = (rows[:, 0] + 1j * rows[:, -1]) * np.exp(1j * speed * (rows**2).sum(axis=1))
        return np.column_stack([turned.real, rows[:, 1:-1], turned.imag])

    return bend


def rotated(rows):
    return rows @ stats.ortho_group.rvs(rows.shape[1], random_state=0)


def band(width):
    def draw(n, rng):
        x = rng.random(n)
        return x, x + width * rng.random(n)

    return draw, width / 2 - np.log(width)


def steps(count):
    def draw(n, rng):
        x = rng.integers(count, size=n)
        return x, x + 2 * rng.random(n)

    return draw, np.log(count) - (count - 1) * np.log(2) / count


def codes(count):
    def draw(n, rng):
        x = rng.integers(count, size=n)
        return x, rng.permutation(count)[x] % 2

    return draw, np.log(2)


def classes(means, rows):
    """Normal classes and their label, always at this small size."""

    def draw(_, rng):
        labels = rng.integers(len(means), size=rows)
        return rng.normal(np.take(means, labels)), labels

    grid, step = np.linspace(min(means) - 9, max(means) + 9, 20_001, retstep=True)
    mixture = stats.norm.pdf(grid[:, None], means).mean(axis=1)
    return draw, special.entr(mixture).sum() * step - stats.norm.entropy()


DEVELOPED_ON = {
    "dense 25 + 25": dense(25, 0.5),
    "sparse 25 + 25": sparse(25, 0.8, 0.8),
    "sparse 3 + 3": sparse(3, 0.8, 0.8),
    "spiral 3 + 3": bent(sparse(3, 0.8, 0.8), spiral(1 / 3)),
    "Student 5 + 5": student(5, 2),
    "Student 1 + 1": student(1, 1),
    "a band of 0.2": band(0.2),
    "five steps": steps(5),
    "correlation 0.99999": correlated(0.99999),
    "correlation 0.75": correlated(0.75),
    "500 codes": codes(500),
    "three classes, n = 150": classes([0, 3.5, 7], 150),
}
HELD_OUT = {
    "dense 5 + 5": dense(5, 0.3),
    "dense 12 + 12, cubed": bent(dense(12, 0.7), lambda rows: rows**3),
    "rotated 10 + 10": bent(sparse(10, 0.9, 0.6, 0.4), rotated),
    "sparse 2 + 2, tight": sparse(2, 0.995, 0.5),
    "spiral 5 + 5": bent(sparse(5, 0.7, 0.7), spiral(0.2)),
    "Student 3 + 3": student(3, 3),
    "Student 2 + 2": student(2, 1),
    "a band of 0.05": band(0.05),
    "twenty steps": steps(20),
    "correlation 0.9995": correlated(0.9995),
    "a thin wave": additive(stats.uniform(), lambda x: np.sin(9 * x), stats.norm(0, 0.05)),
    "120 codes": codes(120),
    "four classes, n = 200": classes([0, 1, 3, 8], 200),
    "Student 8 + 8": student(8, 4),
    "spiral 4 + 4": bent(sparse(4, 0.6, 0.9), spiral(0.1)),
    "forty steps": steps(40),
}
