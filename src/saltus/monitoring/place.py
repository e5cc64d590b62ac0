"""How far an input has been read, and how to find that place in it again."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_MOST_CHECKSUMS = 2**17
_MASK = 2**32 - 1


@dataclass
class Place:
    lines: int = 0
    bad_lines: int = 0
    #: One for each `stride` lines. The stride doubles whenever they would be too many.
    checksums: list[int] = field(default_factory=list)
    stride: int = 1
    #: The last header, for an input that carries on without repeating it.
    header: str | None = None

    def add(self, lines: Iterable[str]) -> None:
        for line in lines:
            if self.lines == _MOST_CHECKSUMS * self.stride:
                pairs = zip(self.checksums[::2], self.checksums[1::2], strict=True)
                self.checksums = [(first + second) & _MASK for first, second in pairs]
                self.stride *= 2
            earlier = self.checksums.pop() if self.lines % self.stride else 0
            self.checksums.append((earlier + zlib.crc32(line.encode())) & _MASK)
            self.lines += 1

    def lines_in_common(self, start: int, lines: Sequence[str]) -> tuple[int, bool]:
        """How many of these lines, which begin at line `start`, were read before.

        Returns:
            That number, in whole strides; and whether more of them, or of later ones, may be.
        """
        same = 0
        while start + same < self.lines:
            length = min(self.stride, self.lines - start - same)
            if same + length > len(lines):
                return same, True
            if not self._matches((start + same) // self.stride, lines[same : same + length]):
                break
            same += length
        return same, False

    def state(self) -> dict[str, Any]:
        return vars(self) | {"checksums": np.array(self.checksums, np.uint32)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Place:
        fields: dict[str, Any] = state | {"checksums": [*map(int, state["checksums"])]}
        return cls(**fields)

    def _matches(self, number: int, lines: Sequence[str]) -> bool:
        """Format 1 had checksums of the first lines alone, with their marks of order and return."""
        if number >= len(self.checksums):
            return True
        if sum(zlib.crc32(line.encode()) for line in lines) & _MASK == self.checksums[number]:
            return True
        spellings = (f"{mark}{lines[0]}{end}" for mark in ("", "\ufeff") for end in ("", "\r"))
        return self.stride == 1 and self.checksums[number] in map(
            zlib.crc32, map(str.encode, spellings)
        )
