"""The gestures that have been taught."""

from dataclasses import dataclass

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.features import FRAMES
from vlmm_ros.markov.bank import Bank
from vlmm_ros.markov.gaussians import Gaussians

WEIGHT = 0.4


@dataclass(frozen=True)
class Repertoire:
    """The gestures of one hand, or those of two."""

    labels: tuple[str, ...]
    bank: Bank
    background: Gaussians

    @property
    def hands(self) -> int:
        return len(self.bank.outputs)

    def fits(self, shapes: Array) -> Array:
        """(S, labels) log likelihood ratios of (S, FRAMES, H, F) shapes, in nats a feature."""
        return self.bank.log_ratios(shapes, self.background, WEIGHT) / (WEIGHT * FRAMES * self.hands * shapes.shape[-1])


@dataclass(frozen=True)
class Vocabulary:
    unit: float
    repertoires: tuple[Repertoire, ...]
