"""Which columns changed of themselves.

A column follows some others if, given those, its law is what it was. Regressions propose such sets,
and where they leave a doubt the conditional divergence decides.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from saltus.attribution.regressions import LEAST_VARIANCE, SURE, Change, Regressions
from saltus.inference.measures import MEASURES
from saltus.inference.significance import LEVEL
from saltus.partitions.subsample import spread_rows
from saltus.ratios.learned import Learned, matched_on
from saltus.ratios.samples import TwoSamples
from saltus.ratios.scores import Scores

_LEFT = 0.1  # of a column's change may remain, if it follows others
_SEEN = float(-ndtri(LEVEL))
_LEARNED_ROWS = 4096
_MOST_SEEN = 0.25  # of a change; if a regression sees less, it is one of shape
_AS_LARGE = 0.8  # of the largest change, for another column to be its twin


@dataclass(frozen=True)
class Account:
    """Some columns that account for another's change."""

    given: tuple[str, ...]
    #: The share of the change that they account for.
    share: float
    #: Whether chance could explain all that remains.
    is_complete: bool


@dataclass(frozen=True)
class Explanation:
    #: The columns that lead, in groups that the data cannot tell apart.
    leaders: list[list[str]]
    followers: dict[str, Account]
    #: For each leader whose own distribution is unchanged, the PSI of its relation to the others.
    hidden: dict[str, float]

    def downstream_of(self, name: str) -> set[str]:
        """The columns that follow this one, or follow those. Followers come after their given."""
        found = {name}
        for follower, account in self.followers.items():
            if not found.isdisjoint(account.given):
                found.add(follower)
        return found - {name}


class Search:
    def __init__(
        self, samples: TwoSamples, changed: Mapping[str, float], derived: str | None
    ) -> None:
        """`changed` has the KL of each column whose own distribution changed.

        `derived` is known to be computed from others, as a prediction is, so it loses any tie.
        """
        self._derived = derived
        self._samples = samples
        self._changed = changed
        self._names = list(samples.sides[0].columns)
        self.regressions = Regressions(samples)
        self._neighbours = {n: self.regressions.neighbours(n, self._names) for n in changed}
        self._learned: dict[tuple[str, tuple[str, ...]], Scores] = {}

    def run(self) -> Explanation:
        """Take the leaders, and then each column that follows from those taken before it."""
        leaders = [[name] for name in self._changed if not self._account(name, self._names)]
        hidden = self._hidden_leaders()
        pending = [name for name in self._changed if [name] not in leaders]
        followers: dict[str, Account] = {}
        while pending:
            known = [name for name in self._names if name not in pending]
            found = {name: self._account(name, known) for name in pending}
            following = {name: one for name, one in found.items() if one}
            followers |= following
            if not following:  # they account only for one another
                leaders.append(self._first_of(pending, known))
            pending = [name for name in pending if name not in (following or leaders[-1])]
        sizes = {name: psi for group, psi in hidden for name in group}
        return Explanation(leaders + [group for group, _ in hidden], followers, sizes)

    def _account(self, name: str, among: Collection[str]) -> Account | None:
        """By the fewest of these columns that leave about as little as any do; or else by all."""
        neighbours = [one for one in self._neighbours[name] if one in among]
        changes = self.regressions.changes(name, neighbours)
        alone = self.regressions.change(name, ())
        if alone.z < SURE:  # so faint a change would seem to go, whatever it were given
            changes = [one for one in changes if not self._changed.keys().isdisjoint(one.given)]
        if not changes:
            return None
        least = min(changes, key=lambda change: change.excess)
        enough = least.excess + least.noise
        change = next(one for one in changes if one.excess <= enough)
        is_function = self.regressions.unexplained(name, change.given) < 2 * LEAST_VARIANCE
        if is_function and (change.z < SURE or change.excess < _LEFT * alone.excess):
            return Account(change.given, _share(change, alone), change.z < SURE)
        is_seen = alone.z > _SEEN and self._as_kl(alone) > _MOST_SEEN * self._changed[name]
        is_gone = change.z < SURE and (_share(change, alone) > 0.5 or changes[-1].z < SURE)
        if is_seen and is_gone:
            return Account(change.given, _share(change, alone), is_complete=True)
        accounts = (self._learned_account(name, one.given) for one in (change, changes[-1]))
        return next(filter(None, accounts), None)

    def _as_kl(self, change: Change) -> float:
        """For a small change and equal sides, the doubled log likelihood ratio is rows * KL / 2."""
        return 2 * change.excess / self.regressions.rows

    def _learned_account(self, name: str, given: tuple[str, ...]) -> Account | None:
        scores, whole = self._conditional(name, given), self._changed[name]
        left = scores.value(MEASURES["kl"])
        is_complete = scores.held_out.p_value >= LEVEL
        # With few rows the learner may see nothing, which is then no sign that nothing is left.
        _, most = scores.held_out.result(MEASURES["kl"]).interval
        if (is_complete and most < whole / 2) or (left < _LEFT * whole and most < whole):
            return Account(given, max(1 - left / whole, 0), is_complete)
        return None

    def _first_of(self, pending: list[str], known: list[str]) -> list[str]:
        """The one with the most change, since no column shows more than the one that it follows."""

        def left(name: str) -> float:
            neighbours = [one for one in self._neighbours[name] if one in known]
            return max(self._as_kl(self.regressions.change(name, neighbours)), self._changed[name])

        pending = [name for name in pending if name != self._derived] or pending
        first = max(pending, key=left)
        alike = [name for name in pending if name in self._neighbours[first]]
        twins = [name for name in alike if self._are_twins(first, name, known)]
        return [first, *twins]

    def _are_twins(self, first: str, second: str, known: list[str]) -> bool:
        """Does each leave nothing of the other's change?"""
        accounts = self._account(first, [*known, second]), self._account(second, [*known, first])
        return all(one and one.is_complete for one in accounts)

    def _hidden_leaders(self) -> list[tuple[list[str], float]]:
        """Among the columns that look unchanged, those whose relation to the rest did change."""
        stable = [name for name in self._names if name not in self._changed]
        found = []
        while len(stable) > 1:
            changes = {name: self._given_neighbours(name, stable) for name in stable}
            # A column that looks unchanged may have moved a little, which does not count.
            beyond = {
                n: one.excess - 2 * self.regressions.change(n, ()).excess
                for n, one in changes.items()
            }
            name = max(beyond, key=beyond.__getitem__)
            change = changes[name]
            if beyond[name] <= 0 or change.z < -ndtri(LEVEL / len(stable)):
                break
            involved = [one for one in (name, *change.given) if changes[one].z > SURE]
            if inherits := [one for one in involved if self._inherits(one, changes[one])]:
                stable.remove(inherits[0])
                continue
            scores = self._conditional(name, change.given)
            if scores.held_out.p_value >= LEVEL:
                break
            alike = [one for one in change.given if changes[one].excess > _AS_LARGE * change.excess]
            twins = [one for one in alike if self._mirrors(one, changes[one], name)]
            found.append(([name, *twins], scores.value(MEASURES["psi"])))
            stable = [one for one in stable if one not in found[-1][0]]
        return found

    def _mirrors(self, name: str, change: Change, other: str) -> bool:
        """Is this change only in its relation to the other column, and so gone without that?"""
        rest = [one for one in change.given if one != other]
        return self.regressions.change(name, rest).z < SURE

    def _inherits(self, name: str, change: Change) -> bool:
        """Does this change in its relation to unchanged columns come by way of changed ones?"""
        changed = [n for n in self.regressions.neighbours(name, self._names) if n in self._changed]
        sets = (one.given for one in self.regressions.changes(name, changed))
        wider = (self.regressions.change(name, [*change.given, *more]) for more in sets)
        return any(one.z < SURE or one.excess < change.excess / 2 for one in wider)

    def _given_neighbours(self, name: str, among: list[str]) -> Change:
        return self.regressions.change(name, self.regressions.neighbours(name, among))

    def _conditional(self, name: str, given: tuple[str, ...]) -> Scores:
        if (name, given) not in self._learned:
            sample, reference = (
                side.only([*given, name]).take(spread_rows(len(side), _LEARNED_ROWS))
                for side in self._samples.sides
            )
            samples = TwoSamples.as_drawn(sample, reference, np.random.default_rng(0), given)
            learned = Learned.fit(matched_on(samples, given))
            self._learned[name, given] = Scores(
                learned.samples.sides, learned.held_out, learned.seen
            )
        return self._learned[name, given]


def _share(given: Change, alone: Change) -> float:
    return max(1 - given.excess / (alone.excess or 1), 0.0)
