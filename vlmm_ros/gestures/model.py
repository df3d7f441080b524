"""The model file: everything that training learns."""

from dataclasses import dataclass
from pathlib import Path

from vlmm_ros import archive
from vlmm_ros.gestures.forecasting import MotionModel
from vlmm_ros.gestures.vocabulary import Vocabulary

_KIND = "model"
FORMAT = 1


@dataclass(frozen=True)
class Model:
    """Recorded motion to forecast from, and taught gestures. Either may be absent."""

    motion: MotionModel | None = None
    gestures: Vocabulary | None = None

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        """Read a model, or raise an `InputError` that says why the file cannot be used."""
        return archive.load(Path(path), cls, _KIND, FORMAT)

    def save(self, path: Path | str) -> None:
        """Write one `.npz` file, which appears whole or not at all."""
        archive.save(Path(path), self, _KIND, FORMAT)

    @property
    def labels(self) -> tuple[str, ...]:
        """The taught gestures, in alphabetical order."""
        return (
            tuple(sorted(label for each in self.gestures.repertoires for label in each.labels)) if self.gestures else ()
        )
