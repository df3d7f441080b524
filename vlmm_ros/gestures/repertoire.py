"""The gestures of one hand, or those of two, and how well a movement fits each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import features
from vlmm_ros.gestures.templates import Template
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.bank import Bank
from vlmm_ros.markov.gaussians import Gaussians

OUTPUT_WEIGHT = 0.4
"""Power to which output densities are raised. Neighbouring frames are far from independent, as the models assume."""

ASTRAY = 0.3
"""Fit that is lost by a movement that ends nowhere near where its examples did."""

TEMPO = 0.05
"""Fit that is lost by a movement that lasts e times longer, or shorter, than its examples."""


@dataclass(frozen=True)
class Repertoire:
    """VLMMs, or coupled HMMs: one for each template."""

    templates: tuple[Template, ...]
    bank: Bank
    background: Gaussians  # (1,) any frame of any movement of the taught size
    automata: tuple[Automaton, ...]  # of the VLMMs, for drawing
    thresholds: Array  # (templates,) the fit at which each is as likely as "none of these"

    def __post_init__(self) -> None:
        widths = {chain.dimensions for chain in (*self.bank.outputs, self.background)}
        if not (
            [template.hands for template in self.templates] == [self.hands] * len(self.bank)
            and len(self.automata) in (0, len(self.bank))
            and self.background.shape == (1,)
            and len(widths) == 1
            and self.thresholds.shape == (len(self.bank),)
            and np.isfinite(self.thresholds).all()
            and self.whole.any()
        ):
            raise InputError("Repertoire has templates and models that do not belong together")

    @property
    def hands(self) -> int:
        return len(self.bank.outputs)

    @cached_property
    def whole(self) -> Array:
        """(templates,) which are whole gestures."""
        return np.array([template.whole for template in self.templates])

    @cached_property
    def without_swings(self) -> "Repertoire":
        """Only the whole gestures, which are often under half of the work."""
        if self.whole.all():
            return self
        templates, automata = tuple(compress(self.templates, self.whole)), tuple(compress(self.automata, self.whole))
        return Repertoire(templates, self.bank.only(self.whole), self.background, automata, self.thresholds[self.whole])

    def describe(self) -> list[str]:
        """A line for each gesture."""
        swinging = {template.label for template in self.templates if not template.whole}
        lines = []
        for template, emits in zip(
            self.templates, np.split(self.bank.emits, self.bank.firsts[1:], axis=1), strict=True
        ):
            counts = " + ".join(str(len(set(chain))) for chain in emits.tolist())
            model = f"two hands, coupled HMM of {counts} states"
            if self.hands == 1:
                model = f"one hand, VLMM of {counts} symbols and {emits.shape[1]} states"
            early = "; announced at its first swings" if template.label in swinging else ""
            if template.whole:
                lines.append(f"{template.label}: {model}, {template.steps / features.RATE:.1f} s{early}")
        return lines

    def fits(self, movements: Sequence[Array]) -> Array:
        """(S, templates) log likelihood ratios of (T, H, D) movements against the background, in nats a feature."""
        shapes = np.array([features.shape(movement) for movement in movements])
        ratios = self.bank.log_ratios(shapes, self.background, OUTPUT_WEIGHT) / (OUTPUT_WEIGHT * shapes[0].size)
        tempo = np.log(np.divide.outer([len(movement) for movement in movements], self._steps))
        journeys = np.array([features.journey(movement) for movement in movements])
        astray = np.transpose([template.astray(journeys) for template in self.templates])
        return ratios - TEMPO * tempo**2 - ASTRAY * astray

    def fits_of_hand(self, movements: Sequence[Array], sides: Sequence[int], mirror: Array) -> Array:
        """`fits` of one-handed movements made by the hands `sides`, or of their mirror images where those may count."""
        fits = self.fits(movements)
        allowed = self._may_mirror[list(sides)]
        if rows := np.flatnonzero(allowed.any(1)).tolist():
            images = self.fits([movements[row] * mirror for row in rows])
            fits[rows] = np.maximum(fits[rows], np.where(allowed[rows], images, -np.inf))
        return fits

    @cached_property
    def _steps(self) -> Array:
        return np.array([template.steps for template in self.templates])

    @cached_property
    def _may_mirror(self) -> Array:
        return np.array([[each.mirrored and each.side != side for each in self.templates] for side in (0, 1)])
