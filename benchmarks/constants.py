"""For each suite and module: constants, and values that switch them off or are far away."""

CONSTANTS = {
    "divergence": {
        "inference.estimate": {"_SMOOTH_COEFFICIENTS": "0"},
        "inference.ratio": {
            "_VALUES_A_COEFFICIENT": "1", "_SIZE_PENALTY": "0", "_SEARCH_PENALTY": "0",
        },
        "inference.repeats": {"_CAP": "1e9"},
        "inference.support": {"_RISE": "1", "_MOSTLY": "1", "_LEVEL_OF_ENDS": "0", "_NEARBY": "4"},
        "inference.pooling": {"_FEWEST_EXPECTED": "0"},
        "inference.regions": {"_G": "0", "_WORTH_NAMING": "0", "_SECOND_BORDER_DEVIANCE": "0"},
        "partitions.grid": {"_SCORE_STEP": "0.1"},
    },
    "tables": {
        "inference.repeats": {"_LEVEL": "0", "_ROWS_A_GROUP": "64", "_NEARBY_GROUPS": "1"},
        "drift.structure": {"_RECURRING_AS_STRATA": "0"},
        "inference.effective": {"_ATOM_AMONG_REPEATS": "0"},
        "partitions.grid": {"_MAX_TIED_VALUES": "0"},
        "inference.dependence": {"_LEVEL": "-1"},
        "inference.pooling": {"_FEWEST_EXPECTED": "0", "_SPREAD_LEVEL": "0.5"},
        "counting.arrangement": {"_MAX_RUNS": "1", "_APPENDED": "0", "_STEPS_A_RUN": "0"},
        "counting.keys": {"RECURRING_AS_A_CATEGORY": "2", "MANY_VALUES": "10**6"},
        "counting.plans": {"_COARSE_CELLS": '{"stretches": 2, "clusters": 2}'},
    },
    "atoms": {
        "partitions.atoms": {
            "FEW_VALUES": "0", "_RARE": "0", "_SELDOM": "1", "FEWEST_TIES": "2", "_DEVIANCE": "4",
            "_PILE": "1", "_UNTIED_SHARE, _ALLOWED_TIES": "2, 0", "_WIDE_GAP": "1e9",
            "_MOST_OVER_MEDIAN": "1e9", "_COMB, _COMB_REACH": "10**6, 100", "_REACH": "2",
            "_ALIKE_WITHIN": "1",
        },
        "densities.fitting": {"_ATOM_RATIO": "0"},
    },
    "density": {
        "densities.smoothing": {
            "_NEUTRAL_RATIO": "1.0", "_RATIO_WINDOW": "0.1", "_ROUGHNESS_WINDOW": "1e-4",
            "_ITERATIONS": "6", "_START_WINDOW": "6", "_START_NOISE": "0.02",
            "_BAND_ROUGHNESS": "0",
        },
        "densities.binning": {
            "_EDGES_FACTOR": "0", "_EDGES_EXPONENT": "0.2", "_END_BIN_COUNT": "8",
            "_MAX_WIDTH_RATIO": "1e9", "_WIDTH_GROWTH": "2.9",
        },
        "densities.shaping": {"_MAX_END_RISE": "1e9", "_TAIL_COUNT": "1e-3"},
        "densities.prior": {"_WORTH": "0.01", "_WIDTH": "1.6", "_QUARTERS": "1e9"},
        "densities.grids": {"_TAIL_EMPHASIS": "0"},
    },
    "joint": {
        "ratios.polynomial": {
            "_HIGHER_ORDER_LEAD": "0", "_VARIANCE_DISCOUNT": "1", "_RIDGE": "1e-6",
            "_FALSE_DISCOVERY_RATES": "dict.fromkeys(range(4), 0.05)",
        },
        "ratios.boosting": {
            "_MAX_ROUNDS": "0", "_BINNING_SCALE": "1.0", "_RIDGE": "1e-3", "_BANDWIDTHS": "(0.1,)",
        },
        "ratios.crossfit": {"_RESOLVABLE": "0.5", "_MANY_COLUMNS": "1000"},
        "ratios.misfit": {"_NEIGHBOURS": "2"},
        "ratios.features": {"_LARGEST_SCORE": "2"},
        "ratios.folds": {"FOLDS": "2"},
    },
    "information": {
        "inference.pairwise": {
            "_NEIGHBOURS": "(12, 12)", "_LEEWAY": "0", "_ROWS_A_CODE": "10**6", "_WIDEST_GAP": "1",
            "_FEW_VALUES": "0",
        },
        "ratios.axes": {"_MOST_AXES": "0"},
        "ratios.misfit": {"_IMBALANCE": "1"},
        "drift.information": {"_MOST_SHUFFLES": "1", "_UNRESOLVED": "1e9"},
    },
    "conditional": {
        "ratios.trends": {
            "_KNOTS": "[]", "_MOST_STEPS": "0", "_STEP_GAIN": "0", "_MOST_EVALUATIONS": "1",
            "_LEAST_EXPLAINED": "1", "_SLOPE_AT_FIRST": "1", "_MOST_TIED": "2",
        },
        "ratios.learned": {"_LARGEST_WEIGHT": "1e9"},
    },
    "vectors": {
        "ratios.vectors": {"_WEIGHTS": "(1, 1, 1, 1)", "_CLUSTER_SIZES": "(80,)"},
        "ratios.shift": {"_WEIGHTS": "(1, 1e-9)"},
        "ratios.components": {"_MOST": "16"},
    },
    "leading": {
        "attribution.leading": {"_LEFT": "0", "_MOST_SEEN": "0"},
        "attribution.regressions": {
            "_STANDARD_ERRORS": "2", "LEAST_VARIANCE": "1e-9", "_NEIGHBOURS": "3",
        },
    },
    "impact": {
        "attribution.expectation": {"_RIDGE": "1e9", "_OUTERMOST_ROWS": "100"},
    },
    "monitor": {
        "monitoring.calibration": {
            "_OVERSHOOT": "0", "_MEMORIES_IN_A_BLOCK": "0", "TAIL_INDEX": "1e9",
        },
        "monitoring.alternatives": {"_MAIN_WEIGHT": "1", "_SHAPE_FREQUENCIES": "(1,)"},
        "monitoring.symbols": {"SCORE_STEP": "0.6", "_FEWEST": "1"},
    },
    "streams": {
        "monitoring.detector": {"MARGIN": "1.0", "_WIDENING, _LAG": "1e9, 1", "SPANS": "(1, 1, 1)"},
        "monitoring.priming": {"_MARGIN_RUN_LENGTH": "100", "_OFF_CYCLE": "1"},
        "monitoring.cycles": {
            "_DITHER": "0", "_LEAST_SCALE": "1e-9", "_TRIMMED": "0", "_HEAVY": "2",
        },
        "monitoring.seasons": {"_STEPS": "()", "_CHANCE_GAIN": "0"},
        "monitoring.waves": {"_SIGNIFICANT": "0"},
    },
}  # fmt: skip
