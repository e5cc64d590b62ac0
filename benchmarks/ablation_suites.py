"""Quick, seeded suites on which `ablation` measures. They hold none of the held-out cases."""

from collections import defaultdict
from functools import partial

import numpy as np
import polars as pl

import saltus
from benchmarks import clouds, embeddings, explanation, laws, monitoring, shapes, structure, tasks
from benchmarks import impact as selection
from benchmarks import streams as cycles
from benchmarks.calibration import BEYOND, KINDS, ar1, unchanged, with_share
from benchmarks.information import LINKS, drift_given, is_honest, triple
from benchmarks.scale import EXAMPLES


def _results(draw, trials, estimate=saltus.divergence):
    rng = np.random.default_rng(0)
    return [estimate(*draw(rng)) for _ in range(trials)]


def _alarms(results):
    return np.mean([one.p_value < 0.05 for one in results])


def _estimates(figures, name, results, truth):
    figures["error"][name] = np.sqrt(np.mean([(one.value - truth) ** 2 for one in results])) + 1e-4
    is_covered = [low - 1e-9 <= truth <= high for low, high in (r.interval for r in results)]
    figures["coverage"][name] = np.mean(is_covered)
    figures["needless marks"][name] = np.mean([one.lower_bound for one in results])


def _changed(change, rng, rows=1000):
    return change(rng.normal(size=rows), rng), rng.normal(size=rows)


def _normal(n, m, rng):
    return rng.normal(size=n), rng.normal(size=m)


def _series(shift, rng):
    return ar1(3000, 0.9, rng) + shift, ar1(3000, 0.9, rng)


FAINT_CHANGES = {
    "shift": lambda x, rng: x + 0.13,
    "scale": lambda x, rng: x * 1.1,
    "wave": lambda x, rng: x + 0.06 * np.sin(6 * x),
    "tail": lambda x, rng: np.where(rng.random(len(x)) < 0.012, x + 4, x),
    "atom": lambda x, rng: with_share(x, 0.008, 0.5, rng),
    "gaps": lambda x, rng: with_share(x, 0.01, np.nan, rng),
}


THREE_ATOMS = laws.Pair(
    *(
        laws.Mixture((0.7, laws.N()), *zip(masses, (-1, 0, 1), strict=True))
        for masses in ((0.05, 0.2, 0.05), (0.12, 0.06, 0.12))
    )
)
SPIKE_ON_A_SHIFT = laws.Pair(laws.Mixture((0.9, laws.N(0.7)), (0.1, laws.N(-1, 0.02))), laws.N())
FAR_APART = {
    f"a shift of {size}": (partial(_changed, lambda x, rng, by=size: x + by, rows=200), "kl")
    for size in (3, 4, 5)
}
ONE_PLACE = {
    "an atom": lambda x, rng: with_share(x, 0.05, 0.5, rng),
    "a tail": lambda x, rng: np.where(x > 1.5, x + 0.5, x),
}


def _rounded(decimals, rng):
    return rng.normal(size=(2, 5000)).round(decimals)


def _with_an_atom(sample, reference, rng):
    return with_share(sample, 0.05, 0.5, rng), reference


def divergence():
    figures = defaultdict(dict)
    pairs = laws.SUITE | laws.OTHERS | {"labels": KINDS["categorical"], "three atoms": THREE_ATOMS}
    pairs["a spike on a shift"] = SPIKE_ON_A_SHIFT
    pairs["a rare atom"] = laws.Pair(*[laws.Mixture((0.99, laws.N()), (0.01, 0.5))] * 2)
    sized = [(name, n) for name in pairs for n in (40, 200, 3000)] + [("step", 30_000)]
    for name, n in sized:
        results = _results(partial(pairs[name].draw, n, n), 20)
        _estimates(figures, f"{name}, {n:,}", results, pairs[name].truth())
    _estimates(figures, "a series", _results(partial(_series, 0.5), 100), 0.125)

    nulls = {f"{n} v {m}": partial(_normal, n, m) for n, m in ((10, 10), (10, 1000), (30, 30))}
    nulls |= {kind: partial(unchanged(pair).draw, 200, 200) for kind, pair in KINDS.items()}
    nulls["a rare atom, 3,000 v 60"] = partial(pairs["a rare atom"].draw, 3000, 60)
    nulls["rounded finely"] = partial(_rounded, 3)
    for name, draw in (nulls | {"a series": partial(_series, 0)}).items():
        figures["false alarms"][name] = _alarms(_results(draw, 250))
    for name, change in FAINT_CHANGES.items():
        figures["power"][name] = _alarms(_results(partial(_changed, change), 100))
    for name, change in ONE_PLACE.items():
        results = _results(partial(_changed, change), 30)
        figures["regions"][name] = np.mean([len(one.regions) for one in results])
    shifts = _results(partial(_changed, lambda x, rng: x + 0.3), 60)
    ends = [(one.low, one.high) for result in shifts for one in result.regions]
    figures["ranges with two ends"]["a shift"] = np.isfinite(ends).all(axis=1).mean()
    long = _results(
        partial(_changed, lambda x, rng: ONE_PLACE["an atom"](x, rng) + 0.03, rows=10**5), 5
    )
    figures["regions"]["an atom, on a slight shift"] = np.mean([len(one.regions) for one in long])
    spiked = _results(lambda rng: _with_an_atom(*_rounded(4, rng), rng), 20)
    figures["effective share"]["a new atom"] = np.mean([r.effective_size[0] for r in spiked]) / 5000
    for name, (draw, measure) in (BEYOND | FAR_APART).items():
        results = _results(draw, 30, partial(saltus.divergence, measure=measure))
        figures["due marks"][name] = np.mean([one.lower_bound for one in results])
    return figures


def _beside(atom, share, draw):
    return lambda n, rng: with_share(draw(n, rng), share, atom, rng), {atom}


def _heaped(n, rng):
    """A third of the values are rounded to tens."""
    x = rng.normal(500, 100, n)
    return np.where(rng.random(n) < 1 / 3, x.round(-1), x.round())


STRAYS = [7, 8, 9, 10, 11, 12, 13, 14]
WITH_ATOMS = {
    "rounded": (lambda n, rng: rng.normal(size=n).round(1), set()),
    "rounded finely": (lambda n, rng: rng.lognormal(size=n).round(3), set()),
    "counts": (lambda n, rng: rng.poisson(30, n), set()),
    "heaped": (_heaped, set()),
    "seven grades": (lambda n, rng: rng.integers(7, size=n) / 2, {k / 2 for k in range(7)}),
    "grades and strays": (
        lambda n, rng: np.append(rng.integers(7, size=n), 2 * STRAYS),
        {*range(7), *STRAYS},
    ),
    "side by side": (
        lambda n, rng: np.where(
            rng.random(n) < 0.5, rng.choice([0, 0.01], n), rng.normal(size=n).round(2)
        ),
        {0, 0.01},
    ),
    "a sentinel": _beside(-999, 0.05, lambda n, rng: rng.normal(size=n)),
    "mostly zeros": _beside(0, 0.93, lambda n, rng: rng.gamma(2, size=n)),
    "a usual value": _beside(20, 0.1, lambda n, rng: rng.poisson(25, n)),
    "a floor": (lambda n, rng: rng.exponential(5, n).round() * (rng.random(n) < 0.9), {0}),
}


def atoms():
    figures = defaultdict(dict)
    for name, (draw, truth) in WITH_ATOMS.items():
        for n in (100, 1000, 30_000, 300_000):
            rng = np.random.default_rng(n)
            found = [set(saltus.Density(draw(n, rng)).atoms) for _ in range(30 if n < 10**5 else 5)]
            figures["right atoms"][f"{name}, {n:,}"] = np.mean([one == truth for one in found])
    return figures


def density():
    figures = defaultdict(dict)
    for name, truth in (shapes.SUITE | shapes.OTHERS).items():
        for n, trials in ((20, 12), (100, 12), (1000, 6), (30_000, 2)):
            rng, case = np.random.default_rng(n), f"{name}, {n:,}"
            fits = [saltus.Density(truth.draw(n, rng)) for _ in range(trials)]
            figures["error"][case] = np.mean([shapes.l1_error(truth, one.pdf) for one in fits])
            x = truth.draw(500, rng)
            heights = truth.pdf(x)
            figures["log likelihood"][case] = np.mean([one.logpdf(x).clip(-20) for one in fits])
            bands = [one.interval(x) for one in fits]
            figures["coverage"][case] = np.mean([(a <= heights) & (heights <= b) for a, b in bands])
    return figures


def _error_of_ratio(x, y):
    shift = np.array([1, 0, 0])
    found = saltus.DensityRatio.fit(x + shift, y).log_ratio(y)
    return np.sqrt(np.mean((found - (y @ shift - 1 / 2)) ** 2))


def _rare_labels(rng):
    """Forty labels a column, and no change."""
    draw = partial(rng.choice, [f"label {n}" for n in range(40)], 400)
    return [{"a": draw(), "b": draw(), "x": rng.normal(size=400)} for _ in range(2)]


def _turned(rng):
    """Six columns, which gain two modes along one oblique direction."""
    x, y = rng.normal(size=(2, 3000, 6))
    along = x.mean(axis=1, keepdims=True)
    return x + np.sign(along) * 0.3 - along * 0.4, y


def joint():
    figures = defaultdict(dict)
    for name, cloud in (clouds.SUITE | clouds.OTHERS).items():
        _estimates(figures, name, _results(partial(cloud.draw, 3000), 6), cloud.truth)
        _estimates(figures, f"{name}, 300", _results(partial(cloud.draw, 300), 6), cloud.truth)
    errors = _results(lambda rng: rng.normal(size=(2, 3000, 3)), 16, _error_of_ratio)
    figures["error"]["each row's ratio"] = np.mean(errors)
    figures["false alarms"]["rare labels"] = _alarms(_results(_rare_labels, 20))
    figures["found"]["oblique modes"] = np.mean([one.value for one in _results(_turned, 6)])
    thin = _results(lambda rng: rng.normal([[[0.03]], [[0]]], 1, (2, 1000, 60)), 10)
    figures["power"]["sixty small shifts"] = _alarms(thin)
    return figures


def _classes_apart(rows, rng):
    labels = rng.integers(10, size=rows)
    return labels + rng.random(rows) / 2, labels


def information():
    figures = defaultdict(dict)
    pairs = {name: one for name, one in tasks.DEVELOPED_ON.items() if "25" not in name}
    for name, (draw, truth) in (pairs | clouds.dependent_pairs()).items():
        results = _results(partial(draw, 1000), 8, saltus.mutual_information)
        _estimates(figures, name, results, truth)
        figures["covered or marked"][name] = np.mean([is_honest(one, truth) for one in results])
    wide = {name: one for name, one in tasks.DEVELOPED_ON.items() if "25" in name}
    for name, (draw, truth) in wide.items():
        _estimates(
            figures, name, _results(partial(draw, 3000), 1, saltus.mutual_information), truth
        )
    scored = {"codes": tasks.codes(250), "classes apart": (_classes_apart, np.log(10))}
    for name, (draw, truth) in (clouds.dependent_pairs() | scored).items():
        scores = _results(partial(draw, 1000), 20, saltus.information_scores)
        figures["error"][f"the score of {name}"] = np.sqrt(np.mean((np.array(scores) - truth) ** 2))
    return figures


def _with_zeros(rng):
    """Half of the target's values are zeros, whatever the given column. Nothing else changes."""
    given = rng.normal([[0.7], [0]], 1, (2, 2000))
    y = (10 + 3 * given + rng.normal(size=(2, 2000))) * (rng.random((2, 2000)) < 0.8)
    return [{"z": given[side], "y": y[side]} for side in range(2)]


def conditional():
    def informed(x, y, z):
        return saltus.mutual_information(x, y, given=z)

    links = LINKS | {"ripples": lambda z: (3 * np.sin(2 * z[:, 0]) * np.sin(2 * z[:, 1]), 1)}
    figures = defaultdict(dict)
    for name in ("tight", "waves", "a step", "a disc", "a corner", "ripples"):
        results = _results(partial(triple, links[name], 0.3), 8, informed)
        _estimates(figures, f"information, {name}", results, np.log1p(0.09) / 2)
        results = _results(
            lambda rng, link=links[name]: [drift_given(link, 0.3, rng)], 5, lambda r: r
        )
        _estimates(figures, f"divergence, {name}", results, 0.045)
    given = partial(saltus.divergence, given="z")
    _estimates(figures, "zeros", _results(_with_zeros, 10, given), 0)
    far = _results(
        lambda rng: [
            {"z": rng.normal(m, 1, 2000), "y": rng.normal(m / 5, 1, 2000)} for m in (2.5, 0)
        ],
        10,
        given,
    )
    _estimates(figures, "far apart", far, 0.125)
    return figures


def vectors():
    cases = {name: one for name, one in embeddings.SIMULATED.items() if name.startswith("384")}
    changes = {name: one for name, one in cases.items() if "no change" not in name}
    return {"power": {name: _alarms(_results(one, 20)) for name, one in changes.items()}}


def impact():
    figures, rng = defaultdict(dict), np.random.default_rng(0)
    table = selection.flights()
    for learner in ("linear", "boosted"):
        rest = selection.scored(table, rng.choice(len(table), 5000, replace=False), learner)
        for rows in (100, 3000):
            trials = np.array(
                [selection.trial(*selection.selected(rest, rng, rows)) for _ in range(15)]
            )
            figures["error"][f"{learner}, {rows}"] = np.sqrt(np.mean(trials[:, :, 0] ** 2))
            figures["coverage"][f"{learner}, {rows}"] = trials[:, :, 3].mean()
    return figures


def _spike(rng, shift):
    """Rounded numbers, of which the sample has more in one narrow range."""
    x, y = rng.normal(size=(2, 5000))
    x = np.where(rng.random(5000) < shift / 20, rng.normal(1, 0.01, 5000), x)
    return {"x": x.round(3)}, {"x": y.round(3)}


def _prices(rng, shift):
    """A list of prices, each with a popularity of its own that changes a little."""
    prices, popularity = np.sort(rng.lognormal(3, 1, 200)).round(2), rng.gamma(1, size=200)
    sides = popularity * rng.lognormal(0, shift / 2, 200), popularity
    return [{"price": rng.choice(prices, 5000, p=one / one.sum())} for one in sides]


def _late_fault(rng, shift):
    x, y = rng.normal(size=(2, 3000))
    return {"x": x + 3 * shift * (np.arange(3000) > 2400)}, {"x": y}


def _narrow_and_tall(rng, shift):
    """As `_spike`, on few rows, so that the spike is all that is rough."""
    x, y = rng.normal(size=(2, 1000))
    x = np.where(rng.random(1000) < shift / 5, rng.normal(1, 0.01, 1000), x)
    return {"x": x.round(2)}, {"x": y.round(2)}


def _labels_in_runs(rng, shift):
    """Three labels, of which the middle one comes in long runs."""

    def side(mean):
        is_middle = ar1(3000, 0.97, rng) > 1.3 - 3 * mean
        return {"x": np.where(is_middle, 3, rng.choice([0, 1, 2, 4, 5, 6], 3000))}

    return side(shift), side(0)


def _appended(rng, shift):
    """Sorted, and then a few more rows."""
    sides = rng.normal([[shift], [0]], 1, (2, 3000))
    return [{"x": np.append(np.sort(one[:-40]), one[-40:])} for one in sides]


def _products(rng, shift):
    """Each product has its price, and the same ones recur."""
    prices, popularity = rng.lognormal(3, 1, 300).round(2), np.ones(300)
    chances = popularity * (1 + shift * (prices > 20)), popularity
    drawn = [rng.choice(300, 5000, p=one / one.sum()) for one in chances]
    return [{"product": np.char.add("p", one.astype(str)), "price": prices[one]} for one in drawn]


def _codes(rng, shift):
    """Whole numbers, each with a popularity of its own. A few of them gain."""
    popularity = rng.lognormal(0, 1.5, 3000)
    sides = popularity * (1 + 10 * shift * (rng.random(3000) < 0.02)), popularity
    return [{"code": rng.choice(3000, 8000, p=one / one.sum())} for one in sides]


def _cut_off(rng, shift):
    """Rounded numbers, of which the sample lacks a narrow range."""
    x, y = rng.normal(size=(2, 3000)).round(2)
    return {"x": x[np.abs(x - 0.5) >= shift / 6]}, {"x": y}


def tables():
    figures = defaultdict(dict)
    cases = structure.REPEATS | structure.ORDERS | dict(list(structure.LABELS.items())[:3])
    cases |= {"a spike": _spike, "prices": _prices, "a late fault": _late_fault}
    cases |= {"a tall spike": _narrow_and_tall, "runs": _labels_in_runs}
    cases |= {"appended": _appended, "products": _products, "codes": _codes, "an edge": _cut_off}
    for name, case in cases.items():
        for kind, shift in (("false alarms", 0), ("power", 0.3)):
            shares = structure.verdicts(case, 30, np.random.default_rng(0), shift)
            figures[kind][name] = shares["changed"]
        figures["KL found"][name] = shares["kl"]
    short = _results(partial(_normal, 12, 12), 50, saltus.compare)
    figures["taken for sorted"]["twelve rows"] = np.mean([bool(one.notes) for one in short])
    return figures


def monitor():
    figures = defaultdict(dict)
    for name, draw in monitoring.STREAMS.items():
        for rows, asked in ((1000, 200), (300, 3000)):
            found = monitoring.measured_run_length(draw, rows, asked, np.random.default_rng(0), 25)
            figures["run length"][f"{name}, {asked:,}"] = found / asked
    for name, change in monitoring.CHANGES.items():
        waits, _ = monitoring.delays(change, np.random.default_rng(0), 100)
        figures["delay"][name] = np.median(waits)
    return figures


def _shop(first, rows, rng, scale=1):
    """Counts that follow the day, with none at night and a rare sentinel."""
    table = cycles.cyclic(cycles.SHAPES["office hours"], 96, first, rows, rng)
    return table.with_columns(x=rng.poisson(scale * 4 * (table["x"].to_numpy() > 4)))


def _proportional(first, rows, rng, scale=1):
    table = cycles.cyclic(cycles.SHAPES["two rush hours"], 96, first, rows, rng)
    return table.with_columns(scale * (pl.col("x") + 5).round())


def _with_a_sentinel(first, rows, rng, scale=1):
    table = _proportional(first, rows, rng, scale)
    return table.with_columns(table["x"].scatter([] if first else [100], 10**4))


def _sales(first, rows, rng, scale=1):
    """Amounts, of which most are zero at night."""
    table = cycles.cyclic(cycles.SHAPES["a daily sine"], 96, first, rows, rng)
    return table.with_columns(x=scale * (table["x"].to_numpy() > 0) * rng.lognormal(size=rows))


def _office(first, rows, rng, scale=1):
    table = cycles.cyclic(cycles.SHAPES["office hours"], 96, first, rows, rng)
    is_open = pl.col("x") > 4
    return table.with_columns(
        pl.when(is_open).then(scale * pl.col("x")).otherwise(pl.col("x") / 1e3)
    )


def streams():
    figures, rng = defaultdict(dict), np.random.default_rng(0)
    figures["score"]["NAB"] = cycles.nab_score(cycles.nab_series(cycles.DATA)[::2])[0] / 100
    real = cycles.real_days(cycles.DATA)
    for name in ("taxi, every day", "weather at JFK"):
        rows, alarms = cycles.on_shuffled_days(*real[name][:3], 10, 1, rng)
        figures["run length"][name] = rows / max(alarms, 1) / 10_000
    for draw in (_shop, _sales, _proportional, _with_a_sentinel, _office):
        name, calm, changed, waits = draw.__name__.strip("_"), 1, [], []
        for _ in range(10):
            watch = saltus.Monitor(draw(0, 2688, rng), 2000)
            calm += len(watch.update(draw(2688, 13_440, rng)))
            found = watch.update(draw(16_128, 2000, rng, scale=1.4))
            changed.append(len(found))
            waits.append(found[0].index - 13_439 if found else 2000)
        figures["run length"][name] = 134_400 / calm / 2000
        figures["delay"][name] = np.mean(waits)
        figures["alarms for one change"][name] = np.mean(changed)
    return figures


def _two_modes(rng):
    """x moves a little, and y with it. But y's own noise gains two modes, with the same moments."""
    x, noise = rng.normal(size=(2, 2, 3000))
    x[0] += 0.2
    noise[0] = 0.95 * np.sign(noise[0]) + 0.31 * rng.normal(size=3000)
    return [{"x": x[side], "y": x[side] / 2 + noise[side]} for side in range(2)]


def leading():
    scores = partial(explanation.scores, "developed on", models=10, rng=np.random.default_rng(0))
    explained = partial(saltus.compare, explain=True)
    shapes_lead = np.mean(["y" in one.leading for one in _results(_two_modes, 10, explained)])
    months = (EXAMPLES / f"flights-{month}.parquet" for month in ("july", "january"))
    flights = explained(*months, columns=["air_time", "distance", "dest", "origin"])
    return {
        "F1": {f"{rows:,} rows": scores(rows)[0] for rows in (1500, 10_000)},
        "right": {
            "a shape leads": shapes_lead,
            "distance follows": len(flights["distance"].follows),
        },
    }
