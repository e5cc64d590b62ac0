"""For each suite, the parts that are taken out: a module, some of its text, and its stand-in."""

from benchmarks.constants import CONSTANTS

_PARTS = {
    "information": {
        "The radii": ("ratios.radii", "if not len(members):", "if True:"),
        "The neighbours' climb": ("drift.information", "one.value + one.climb", "one.value"),
    },
    "divergence": {
        "A ratio in steps": ("inference.ratio", "CELLS = 1000", "CELLS = 0"),
        "Atoms that go their own way": ("inference.ratio", "if cells.is_atom.any():", "if False:"),
        "The largest splines": ("inference.ratio", ", 28, 48, 84)", ")"),
        "The flexible fit's top": ("inference.estimate", "max(high, flexible_high)", "high"),
        "What cells hide": ("inference.estimate", " + self._hidden_in_cells(p, q)", ""),
        "The bias left in a series": ("inference.estimate", "self.value - bias_left", "self.value"),
        "The models' disagreement": (
            "inference.estimate",
            "floors + (self._values - self._mean) ** 2",
            "floors",
        ),
        "The tests' weights": ("inference.significance", "[test.weight for", "[1 for"),
        "Bartlett's factor": ("inference.significance", "_BARTLETT = 5", "_BARTLETT = 0"),
        "The test of tails": (
            "inference.significance",
            "if len(cells.line):\n        sets",
            "if False:\n        sets",
        ),
    },
    "tables": {
        "The search for keys without a key's name": (
            "counting.keys",
            "for key in _candidates(subsamples):",
            "for key in ():",
        ),
        "Lists of values, which are no repeats": (
            "inference.repeats",
            "repeats is None or _is_a_list",
            "repeats is None or False and _is_a_list",
        ),
        "A shift within a series": (
            "inference.dependence",
            "if len(pieces) == 1 and",
            "if False and",
        ),
        "Pearson's design effect": (
            "inference.dependence",
            "max(pearson, *ratios",
            "max(0, *ratios",
        ),
    },
    "monitor": {
        "The cap on increments": (
            "monitoring.calibration",
            "log_ratios = np.minimum(log_ratios, _LARGEST_LOG_RATIO)",
            "pass",
        ),
        "The lean toward no change": (
            "monitoring.calibration",
            "log_ratios - spreads *",
            "log_ratios - 0 *",
        ),
        "The time to clear": (
            "monitoring.calibration",
            "run_length - float(clearing)",
            "run_length",
        ),
    },
}


def setting(module, name, value):
    """The edit that gives a constant another value, and leaves the usual one as a comment."""
    return module, f"\n{name} = ", f"\n{name} = {value}  # "


def _settings(modules):
    return {
        f"{module}.{name} = {value}": setting(module, name, value)
        for module, values in modules.items()
        for name, value in values.items()
    }


ABLATIONS = {suite: _PARTS.get(suite, {}) | _settings(one) for suite, one in CONSTANTS.items()}
