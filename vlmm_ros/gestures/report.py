"""What training has to say about the examples."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

MOST_LISTED = 10


class Trial(NamedTuple):
    """What the other examples made of one that was held out."""

    sequence: str
    label: str
    best: str  # the likeliest gesture
    accepted: bool  # whether that was likelier than "none of these"


@dataclass(frozen=True)
class TrainingReport:
    summary: tuple[str, ...]  # the model's description
    hands: dict[str, int]  # how many each gesture takes
    trials: tuple[Trial, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def accuracy(self) -> float | None:
        """The share of held-out examples whose likeliest gesture was their own. None if none could be held out."""
        return sum(trial.best == trial.label for trial in self.trials) / len(self.trials) if self.trials else None

    @property
    def confusions(self) -> Counter[tuple[str, str]]:
        """How often an example of one gesture was taken for another."""
        return Counter((trial.label, trial.best) for trial in self.trials if trial.best != trial.label)

    @property
    def odd(self) -> list[Trial]:
        """The examples that the rest of their gesture does not explain."""
        return [trial for trial in self.trials if trial.best != trial.label or not trial.accepted]

    def lines(self) -> list[str]:
        """The report, for people."""
        lines = list(self.summary)
        if self.accuracy is not None:
            lines.append(f"Cross-validated accuracy: {100 * self.accuracy:.0f} % of {len(self.trials)} examples")
        confused = [f"{label} taken for {best} ({count})" for (label, best), count in self.confusions.most_common()]
        odd = [
            f"{sequence or 'an example'} of {label} looks like {best if accepted else 'none of these'}"
            for sequence, label, best, accepted in self.odd
        ]
        for title, items in ("Confused", confused), ("Odd examples", odd), ("Warnings", list(self.warnings)):
            lines += _listed(title, items)
        return lines


def _listed(title: str, items: list[str]) -> list[str]:
    more = [f"and {len(items) - MOST_LISTED} more"] * (len(items) > MOST_LISTED)
    return [f"{title}:", *(f"  {item}" for item in items[:MOST_LISTED] + more)] if items else []
