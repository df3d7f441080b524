"""One forecast from the opinions of several sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.gestures.forecasting.vote import Opinions, partner_lead

SOURCES = ("own past", "trained memory", "back-off", "steady motion", "partner")
CUES = ("constant", "steps ahead", "spread", "mismatch", "momentum", "guidance", "experience")
TERMS = ("path", "adjustment", "homeward", "last 1", "last 2", "last 4", "last 7", "coupled", "copied")
DOUBTS = ("spread", "disagreement", "mismatch", "momentum", "distance", "range")

KNOTS = (1, 5, 12, 25, 50)
"""Steps ahead at which gains are given. They are linear in between, and constant beyond."""

_BASIS = np.array([np.interp(np.arange(KNOTS[-1] + 1), KNOTS, knot) for knot in np.eye(len(KNOTS))]).T
_NEGLIGIBLE = 0.03  # of the size of the movement: smaller lengths are all alike as cues
_ABSENT = 1e-40  # the support of a source that has no opinion


class Situation(NamedTuple):
    """What bears on every opinion of one forecast."""

    steps: Array  # (H,) since the last sighting
    guidance: Array  # (H,) from 0 to 1: how much is known of the partner at those steps
    coupling: Array | None  # (2 D, D), if the partner has been seen since
    size: float  # of the hand's recent contexts
    range: float  # the root mean square distance of its past from its mean
    experience: float  # from 0 to 1: how much past it has


class Evidence(NamedTuple):
    """N steps to forecast, as the blend sees them. Only `terms` and the first four `lengths` have a unit."""

    basis: Array  # (N, KNOTS)
    guidance: Array  # (N,)
    support: Array  # (N, SOURCES) logarithms
    cues: Array  # (N, SOURCES, CUES)
    terms: Array  # (N, SOURCES, TERMS, D) displacements
    lengths: Array  # (N, SOURCES, 5): spread, mismatch, momentum, range, and the mismatch as a share

    @classmethod
    def of(cls, opinions: Opinions, situation: Situation) -> "Evidence":
        sources, dimensions, steps = opinions.paths.shape
        shape, momentum = (steps, sources), opinions.momentum
        terms = np.zeros((*shape, len(TERMS), dimensions))
        terms[:, :, 0], terms[:, :, 1] = opinions.paths.transpose(2, 0, 1), opinions.adjustments.transpose(2, 0, 1)
        terms[:, :, 2], terms[:, :, 3:7] = opinions.homeward, momentum.swapaxes(1, 2)
        if situation.coupling is not None:
            lead, guidance = partner_lead(opinions.residuals), situation.guidance[:, None, None]
            terms[:, :, 7] = guidance * (lead.reshape(sources, -1) @ situation.coupling)
            terms[:, :, 8] = guidance * lead[:, 0]

        scale = (situation.size + situation.range) / 2 or 1.0
        novelty = np.minimum(opinions.mismatches / scale, 1.0)
        lengths = np.empty((*shape, 5))
        lengths[..., 0] = np.sqrt(np.abs(opinions.scatters.trace(axis1=2, axis2=3))).T
        lengths[..., 1], lengths[..., 3], lengths[..., 4] = opinions.mismatches, novelty * situation.range, novelty
        lengths[..., 2] = np.sqrt((momentum[..., 1:3] ** 2).sum(axis=(1, 2)))
        support = np.log(opinions.support.T + _ABSENT)

        cues = np.ones((*shape, len(CUES)))
        cues[..., 1] = np.log(situation.steps[:, None] / KNOTS[2])
        cues[..., 2:5] = np.log(lengths[..., :3] / scale + _NEGLIGIBLE)
        cues[..., 5], cues[..., 6] = situation.guidance[:, None], situation.experience - 1
        return cls(_BASIS.take(situation.steps, axis=0, mode="clip"), situation.guidance, support, cues, terms, lengths)


class Blended(NamedTuple):
    displacements: Array  # (N, D)
    shares: Array  # (N, SOURCES)
    corrected: Array  # (N, SOURCES, D) each source's own displacement


@dataclass(frozen=True)
class Blend:
    """A mixture of experts. Cues set each source's share, and gains sum its terms. None of it has a unit."""

    trust: Array  # (SOURCES, CUES) of the log share
    gains: Array  # (SOURCES, TERMS, KNOTS)
    caution: Array  # (2, DOUBTS, KNOTS) of the 90 % radius, without and with the partner's guidance

    def __post_init__(self) -> None:
        sources, knots = len(SOURCES), len(KNOTS)
        require_shapes(
            self,
            trust=f"{sources} {len(CUES)}",
            gains=f"{sources} {len(TERMS)} {knots}",
            caution=f"2 {len(DOUBTS)} {knots}",
        )
        if not np.isfinite(self.trust.sum() + self.gains.sum() + self.caution.sum()) or (self.caution < 0).any():
            raise InputError("Blend holds weights that are infinite, or a negative radius")

    def mix(self, evidence: Evidence) -> Blended:
        scores = np.einsum("nsc,sc->ns", evidence.cues, self.trust) + evidence.support
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        gains = (evidence.basis @ self.gains.reshape(-1, len(KNOTS)).T).reshape(len(shares), len(SOURCES), 1, -1)
        corrected = (gains @ evidence.terms)[:, :, 0]
        return Blended(np.einsum("ns,nsd->nd", shares, corrected), shares, corrected)

    def radii(self, evidence: Evidence, blended: Blended) -> Array:
        """(N,) distances from the forecast within which the hand is with 90 % probability."""
        unguided, guided = (self.caution @ evidence.basis.T * doubts(evidence, blended)).sum(axis=1)
        return unguided + evidence.guidance * (guided - unguided)


def doubts(evidence: Evidence, blended: Blended) -> Array:
    """The lengths (DOUBTS, N) that `Blend.caution` sums."""
    apart = blended.corrected - blended.displacements[:, None]
    spread, mismatch, momentum, range_, novelty = np.einsum("ns,nsl->ln", blended.shares, evidence.lengths)
    disagreement = np.sqrt(np.einsum("ns,nsd,nsd->n", blended.shares, apart, apart))
    distance = np.sqrt(np.einsum("nd,nd->n", blended.displacements, blended.displacements))
    return np.array([spread, disagreement, mismatch, momentum, novelty * distance, range_])


def _untrained(coasting: Sequence[float]) -> Blend:
    """What holds for hands in general. `coasting` is how far the back-off carries on the last two steps' movement."""
    own, trained, back_off = range(3)
    trust = {
        "constant": (0.8, -0.4, -1.3, -2.8, -1),
        "steps ahead": (0.4, -0.2, 0, -0.3, 0.5),
        "spread": (0, 0, -0.3, 0, 0),
        "mismatch": (-2.4, -2.4, -2.4, -3.5, -4),
        "momentum": (-0.8, -1.2, -1.5, -0.5, -0.2),
        "guidance": (0.5, 0, -0.5, 0, 0),
        "experience": (1, 0, -1, 0.3, 0),
    }
    gains = np.zeros((len(SOURCES), len(TERMS), len(KNOTS)))
    gains[:, TERMS.index("path")] = 1
    gains[[own, trained, back_off], TERMS.index("coupled")] = 0.45
    gains[[own, trained], TERMS.index("adjustment")] = 0.7, 1, 0.8, 0.4, 0
    gains[[own, trained], TERMS.index("homeward")] = 0, 0.1, 0.45, 0.85, 0.9
    gains[back_off, TERMS.index("homeward")] = 0, 0, 0.05, 0.2, 0.4
    gains[own, TERMS.index("last 2")] = 0.3, 0.5, 0.2, -0.2, 0
    gains[trained, TERMS.index("last 2")] = 0.5, 1.4, 1.5, 0.6, 0
    gains[back_off, TERMS.index("last 2")] = coasting
    gains[back_off, TERMS.index("last 7")] = -0.07 * np.array(coasting)  # so that a hand that is slowing stops sooner
    caution = {
        "spread": (0.8, 0.8, 0.9, 1, 1),
        "disagreement": (1, 1, 1, 1, 1),
        "mismatch": (0, 0, 0, 0.1, 0.2),
        "momentum": (0.1, 0.25, 0.55, 0.9, 1),
        "distance": (0.1, 0.15, 0.3, 0.3, 0.3),
        "range": (0, 0.02, 0.08, 0.2, 0.3),
    }
    by_cue, by_doubt = [trust[cue] for cue in CUES], [caution[doubt] for doubt in DOUBTS]
    return Blend(np.array(by_cue, float).T, gains, np.array([by_doubt, by_doubt], float))


OWN_PAST_BLEND = _untrained(coasting=(0.65, 2.8, 4.8, 4, 3.5))
"""For a forecaster with no model, whose back-off is to coast to a stop."""

UNTRAINED_BLEND = _untrained(coasting=(0.2, 1, 2.2, 2.4, 2))
"""Where training starts from. The automaton knows the velocity, so little is added to it."""
