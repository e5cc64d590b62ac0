"""How many reference values go in a cell, and what Silva and Narayanan prove for that choice."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from saltus.basics.guarantees import Condition, Guarantees
from saltus.errors import InputError

_DEFAULT_EXPONENT = 0.75


@dataclass(frozen=True, kw_only=True)
class Sized:
    """A scheme with l_m reference values a cell: `cell_size`, m / `cells` or m ** `exponent`."""

    cell_size: int | None = None
    cells: int | None = None
    exponent: float | None = None

    def __post_init__(self) -> None:
        given = [name for name, value in vars(self).items() if value is not None]
        if len(given) > 1:
            raise InputError(f"give only one of {' and '.join(given)}")
        if not given:
            object.__setattr__(self, "exponent", _DEFAULT_EXPONENT)
        for name, least in (("cell_size", 1), ("cells", 2)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"{name} must be an integer of at least {least}; got {value!r}")
        if self.exponent is not None and not (
            isinstance(self.exponent, Real) and 0 < self.exponent < 1
        ):
            raise InputError(f"exponent must lie strictly between 0 and 1; got {self.exponent!r}")

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({next(given)})"

    def _size(self, m: int, fewest_cells: int) -> int:
        """l_m for `m` reference values, which must leave room for `fewest_cells`."""
        if self.exponent is not None:
            # 1000 ** (1 / 3) falls just short of 10.
            size: int = math.floor(m**self.exponent + 1e-9)
        else:
            size = self.cell_size or m // (self.cells or 1)
        if 1 <= size <= m // fewest_cells:
            return size
        if m < fewest_cells:
            remedy = f"it needs at least {fewest_cells:,}"
        else:
            remedy = f"use cell_size={m // fewest_cells}" + (" or less" if size else "")
        fault = "leaves one cell" if size else "asks for more cells than there are values"
        raise InputError(f"{self!r} {fault} for a reference of {m:,} values; {remedy}")

    def _theorem_1(self, shrinking: Condition) -> Guarantees:
        """Conditions a to d, where `shrinking` is d for cells that become many.

        With l_m = m^p there are m^(1-p) cells and the log growth function is of order
        m^(1-p) log m. So a and b need l > 1 - p, and c allows l up to 2p - 1.
        """
        if self.cells is not None:
            a = Condition(True, f"there are at most {self.cells} cells whatever m")
            b = Condition(True, "the log growth function is of order log m")
            c = Condition(True, "each cell holds a fixed share of the reference")
            d = Condition(False, "a fixed number of cells cannot shrink")
        elif self.exponent is None:
            a = Condition(False, "the number of cells grows as m, so it is o(m^l) for no l < 1")
            b = Condition(False, "the log growth function grows as m")
            c = Condition(False, f"{self.cell_size} values a cell do not grow as m^(0.5 + l/2)")
            d = shrinking
        else:
            p = self.exponent
            level, rest = 2 * p - 1, 1 - p
            if level > 0:
                c = Condition(True, f"cells hold m^{p:g} = m^(0.5 + l/2) values, l = {level:g}")
                fits, scope = p > 2 / 3, f"o(m^l) for l = {level:g}"
            else:
                c = Condition(
                    False, f"cells hold m^{p:g} values, under m^(0.5 + l/2) for all l > 0"
                )
                fits, scope = True, f"o(m^l) for l > {rest:g}"
            scope = scope if fits else f"not {scope}, the largest that c allows"
            a = Condition(fits, f"m^{rest:g} cells are {scope}")
            b = Condition(fits, f"the log growth function, m^{rest:g} log m, is {scope}")
            d = shrinking
        conditions = Guarantees(a=a, b=b, c=c, d=d)
        unmet = [name for name, condition in conditions.items() if not condition]
        conditions["Theorem 1"] = Condition(
            not unmet,
            f"it needs {' and '.join(unmet)}" if unmet else "the plug-in is strongly consistent",
        )
        return conditions
