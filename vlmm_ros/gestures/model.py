"""The model file: everything that training learns."""

from dataclasses import dataclass
from pathlib import Path

from vlmm_ros import archive
from vlmm_ros.gestures.forecasting import MotionModel
from vlmm_ros.gestures.vocabulary import Vocabulary, whole_labels
from vlmm_ros.markov.automaton import Automaton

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
        return tuple(sorted(whole_labels(self.gestures.repertoires))) if self.gestures else ()

    def describe(self) -> list[str]:
        """What the model holds, in lines for people."""
        motion = [f"Motion: {', '.join(self.motion.describe())}"] if self.motion else ["No recorded motion"]
        return motion + (self.gestures.describe() if self.gestures else ["No gestures"])

    def automata(self) -> dict[str, Automaton]:
        """The automaton of the motion model and of each one-handed gesture, by title."""
        found = {"motion": self.motion.automaton} if self.motion else {}
        for each in self.gestures.repertoires if self.gestures else ():
            for template, automaton in zip(each.templates, each.automata, strict=False):
                if template.whole:
                    found["motion (gesture)" if template.label == "motion" else template.label] = automaton
        return found
