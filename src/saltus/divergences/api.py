"""The `divergence` function."""

from typing import Any

import numpy as np

from saltus.divergences.analysis import DEPENDENCE, Analysis
from saltus.divergences.measures import measure_named
from saltus.divergences.result import Divergence
from saltus.errors import InputTypeError, require_choice
from saltus.partitions.profile import profile_columns, profile_with_scheme, survey_columns
from saltus.partitions.protocols import Scheme
from saltus.partitions.spacing import Spacing
from saltus.partitions.tally import tally_columns
from saltus.sources.columns import DESCRIPTIONS
from saltus.sources.inputs import open_values


def divergence(
    sample: Any,
    reference: Any,
    *,
    measure: str = "kl",
    scheme: Scheme | None = None,
    estimator: str = "corrected",
    dependence: str = "auto",
) -> Divergence:
    """Estimate D(sample || reference) in nats, with an interval, a test and the regions.

    Args:
        sample, reference: Numbers, strings or booleans, as lists, arrays or series.
        measure: One of kl, psi, js, hellinger, tv and chi2.
        scheme: How to cut the reference into cells. The default is a fine grid of ranks.
        estimator: "corrected", or "plugin" for the paper's estimate, which is biased and may be
            infinite. Its default scheme is `Spacing(exponent=0.75)`.
        dependence: "auto" allows for serial dependence; "none" treats rows as independent.

    >>> rng = np.random.default_rng(0)
    >>> round(divergence(rng.normal(1, 1, 50_000), rng.normal(0, 1, 50_000)).value, 1)
    0.5
    """
    chosen = measure_named(measure)
    require_choice("estimator", estimator, ("corrected", "plugin"))
    require_choice("dependence", dependence, DEPENDENCE)
    samples, references = open_values(sample, "sample"), open_values(reference, "reference")
    (name,), (own_name,) = references.kinds, samples.kinds
    numeric = references.kinds[name] == "numeric"
    if scheme is None and estimator == "plugin" and numeric:
        scheme = Spacing()

    if scheme is None:
        profile = profile_columns(references, survey_columns(references, [name]))[name]
    elif numeric:
        profile = profile_with_scheme(np.asarray(references.whole(name)), scheme)
    else:
        raise InputTypeError("a scheme cuts numbers, but reference holds text; leave scheme out")
    tally = tally_columns(samples, {own_name: profile}).get(own_name)
    if tally is None:
        raise InputTypeError(
            f"sample holds {DESCRIPTIONS[samples.kinds[own_name]]} but reference holds "
            f"{DESCRIPTIONS[references.kinds[name]]}; convert one of them"
        )
    analysis = Analysis(tally, dependence)
    return (analysis.plug_in if estimator == "plugin" else analysis.result)(
        chosen, own_name or None
    )
