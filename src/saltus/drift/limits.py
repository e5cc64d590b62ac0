"""The sizes of PSI from which a change is moderate, and major."""

from typing import NamedTuple


class Limits(NamedTuple):
    """The defaults are the customary ones of credit scoring (Siddiqi, 2006)."""

    moderate: float = 0.1
    major: float = 0.25

    def grade(self, psi: float) -> str:
        """The verdict on a change that is significant."""
        if psi < self.moderate:
            return "minor"
        return "moderate" if psi < self.major else "major"

    def start_of(self, verdict: str) -> float:
        return {"moderate": self.moderate, "major": self.major}.get(verdict, 0.0)
