"""`DensityRatio`: how much likelier each row is in the sample than in the reference."""

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.drift.opening import Opened
from saltus.drift.reference import Reference
from saltus.drift.roles import RoleArgument
from saltus.errors import InputError, require_choice
from saltus.inference.dependence import DEPENDENCE
from saltus.ratios.learned import Learned
from saltus.ratios.learners import Classifier, ClassifierLearner
from saltus.ratios.scorer import Scorer
from saltus.sources.arguments import Values
from saltus.sources.columns import DESCRIPTIONS, for_counting, is_missing, kind_of
from saltus.sources.inputs import open_values
from saltus.sources.kinds.reading import Expectation
from saltus.sources.names import default_names, name_filter
from saltus.sources.pairing import pair_columns
from saltus.sources.table import rows_in


class DensityRatio:
    """The ratio p / q of a sample's density to a reference's, learned from their rows.

    Its exponential weights the reference's rows to look like the sample, and the rows with the
    highest are the most typical of the change. Make one with `fit`.

    Attributes:
        columns: The reference's names for the columns that it takes.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> ratio = saltus.DensityRatio.fit(rng.normal(1, 1, 20_000), rng.normal(0, 1, 20_000))
        >>> ratio.log_ratio([-0.5, 1.5]).round(1)  # the truth is x - 1/2
        array([-1.,  1.])

    References:
        Sugiyama, Suzuki and Kanamori (2012). Density Ratio Estimation in Machine Learning.
        Cambridge University Press.
    """

    def __init__(self, learned: Learned, columns: list[str], expected: dict[str, Expectation]):
        self.columns = columns
        self._learned = learned
        self._expected = expected

    @classmethod
    def fit(
        cls,
        sample: Values,
        reference: Values | Reference,
        learner: Classifier | None = None,
        *,
        weights: RoleArgument = None,
        counts: RoleArgument = None,
        cluster: RoleArgument = None,
        dependence: str = "auto",
        rng: int | np.random.Generator | None = 0,
    ) -> DensityRatio:
        """Learn the ratio, on folds that leave rows out to calibrate it.

        Args:
            sample, reference: One column or several, of numbers or labels, as for `divergence`.
            learner: A scikit-learn classifier, in place of the built-in learner. Copies of it are
                fitted to the normal scores of numbers, and to indicators of labels and gaps.
            weights, counts, cluster, dependence: As for `divergence`.
            rng: Seeds the folds.

        Returns:
            The fitted ratio.

        Raises:
            InputError: If the sides cannot be compared, or `learner` is no classifier.
        """
        require_choice("dependence", dependence, DEPENDENCE)
        learn = Scorer.fit if learner is None else ClassifierLearner(learner)
        roles = {"weights": weights, "counts": counts, "cluster": cluster}
        opened = Opened.of(sample, reference, roles)
        learned = Learned.fit(opened.rows(dependence, np.random.default_rng(rng)), learn)
        return cls(learned, list(opened.partners), dict(opened.sides.reference.expectations))

    def log_ratio(self, rows: Values) -> Floats:
        """The estimate of log p / q at each row.

        Args:
            rows: Values or a table with the fitted columns. Any others are left aside.

        Returns:
            A number for each row, which is positive where the sample is the denser.

        Raises:
            InputError: If a column is absent, or of another kind.
        """
        encoding = self._learned.samples.encoding
        is_by_name = len(self.columns) > 1 and self.columns != default_names(len(self.columns))
        wanted = name_filter(self.columns if is_by_name else None)
        table = open_values(rows, "rows", wanted, self._expected, allow_empty=True)
        partners = pair_columns(self.columns, table.kinds).partners
        if len(self.columns) == len(table.kinds) == 1:
            partners = dict(zip(self.columns, table.kinds, strict=True))
        if absent := [name for name in encoding.axes if name not in partners]:
            raise InputError(f"rows lacks the column {absent[0]!r}; give a table of rows")

        ratios = [np.zeros(0)]
        for batch in table.batches(list(partners.values())) if table.rows else ():
            columns = {name: for_counting(batch[partners[name]]) for name in encoding.axes}
            for name, values in columns.items():
                axis = encoding.axes[name]
                if not axis.takes(kind_of(values)) and not is_missing(values).all():
                    found, fitted = (
                        DESCRIPTIONS[kind_of(values)],
                        DESCRIPTIONS[axis.kind or "numeric"],
                    )
                    raise InputError(f"column {name!r} of rows holds {found}, not {fitted}")
            ratios.append(self._learned.log_ratio_of_columns(columns, rows_in(batch)))
        return np.concatenate(ratios)

    def __repr__(self) -> str:
        return f"<DensityRatio of {wording.plural(len(self.columns), 'column')}>"
