"""The state of `saltus watch`: a saved monitor, with its place in the input."""

import hashlib
from pathlib import Path

import numpy as np

from saltus.errors import InputError
from saltus.monitoring.monitor import Monitor
from saltus.monitoring.session import Place
from saltus.storage import archive, monitors


class Checkpoint:
    def __init__(self, path: Path, fresh: Monitor) -> None:
        """`fresh` is the monitor that the command's options make, before it has seen anything."""
        self._path, self._fresh = path, fresh
        digest = hashlib.sha256(repr((float(fresh.run_length), fresh.adopt_after)).encode())
        for watcher in fresh.watchers:
            geometry = getattr(watcher.profile.partition, "points", np.zeros(0))
            digest.update(
                watcher.name.encode() + geometry.tobytes() + watcher.profile.counts.cells.tobytes()
            )
        self._settings = digest.hexdigest()

    def load(self) -> tuple[Monitor, Place]:
        if not self._path.exists():
            return self._fresh, Place()
        with archive.read(self._path) as record:
            if record.get("settings") != self._settings:
                raise InputError(
                    f"{self._path} is not the state of a watch with this reference and these "
                    "options; choose another file to start afresh"
                )
            return monitors.decode(record), Place(**record["place"])

    def save(self, monitor: Monitor, place: Place) -> None:
        own = {"type": "Monitor", "settings": self._settings, "place": vars(place)}
        archive.write(self._path, own | monitors.encode(monitor))
