"""Frey and Jojic's transformed mixture of Gaussians, with a prior from a VLMM as in Sage et al., section 4.

A frame is one of C latent images z ~ N(mean, diag variance), shifted by any number of whole pixels with wrap-around,
plus noise (equations 13 and 14). Sums over all shifts are correlations, and so take a few FFTs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft2, rfft2

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov import inference
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.prior import STILL
from vlmm_ros.markov.probability import normalised, softmax
from vlmm_ros.markov.suffix_tree import Growth, grow

VARIANCE_FLOOR = 1e-3
"""Least variance of a pixel and of the noise, as a share of the frames'."""

FAINT_PATTERN = 0.01
"""Noise that tells clusters apart at first, relative to the frames' spread. More would lock on to the frames' own."""

START_ITERATIONS = 25

WORKING_PIXELS = 2**17
"""Frames x clusters x pixels that are transformed at once, which stays within the processor's cache."""

LOG_UNLIKELY = -40.0
"""A shift this far below a frame's best has no effect. Clipping there keeps slow subnormal numbers out."""

UNRELATED = 1e-6
"""A frame less likely than this to show a cluster is left out of its statistics, which spares most of their FFTs."""


@dataclass(frozen=True)
class TransformedMixture:
    """It computes in the precision of the frames, so float32 ones are twice as fast."""

    means: Array  # (C, H, W), known only up to a shift
    variances: Array  # (C, H, W)
    noise: float  # the variance that is added after the shift

    def __post_init__(self) -> None:
        require_shapes(self, means="C H W", variances="C H W")
        if not (self.noise > 0 and (self.variances > 0).all() and np.isfinite(self.means + self.variances).all()):
            raise InputError("TransformedMixture needs finite means and positive variances")

    @classmethod
    def start(cls, frames: Array, clusters: int, rng: np.random.Generator) -> "TransformedMixture":
        """A start for training on (T, H, W) frames: faintly different copies of one cluster that is fitted to them all.

        From the paper's random clusters, the first that finds the object keeps most frames, whatever their prior.
        """
        shape, variance = (1, *frames.shape[1:]), max(float(frames.var()), STILL)
        faint = FAINT_PATTERN * variance**0.5
        blank = cls(rng.normal(frames.mean(), faint, shape), np.full(shape, variance), 0.1 * variance)
        one = train_jointly(frames, blank, START_ITERATIONS).mixture
        return cls(rng.normal(one.means.repeat(clusters, 0), faint), one.variances.repeat(clusters, 0), one.noise)

    def log_likelihoods(self, frames: Array) -> Array:
        """(T, C) log p(frame | cluster) for (T, H, W) frames, with every shift as likely as any other."""
        return np.concatenate([part.log_likelihoods for part in self._match(frames)])

    def improved(self, frames: Array, priors: Array) -> tuple["TransformedMixture", Array]:
        """An EM step given (T, C) priors over clusters: the next model, and `log_likelihoods` of this one."""
        mass, spectra, logs = np.zeros(len(self.means)), np.zeros(1), []
        for part in self._match(frames):
            posteriors = softmax(part.log_likelihoods + np.log(priors[part.span]))
            times, clusters = np.nonzero(posteriors > UNRELATED)
            weights = np.eye(len(mass))[clusters].T * posteriors[times, clusters]
            shifts = part.shifts[times, clusters]
            aligned = rfft2(shifts / shifts.sum((1, 2), keepdims=True)).conj() * part.spectra[:, times]
            spectra = spectra + np.tensordot(weights, aligned, (1, 1))
            mass += weights.sum(1)
            logs.append(part.log_likelihoods)
        sums = irfft2(spectra, frames.shape[1:])
        return self._maximised(mass, sums, VARIANCE_FLOOR * max(float(frames.var()), STILL)), np.concatenate(logs)

    def _match(self, frames: Array) -> Iterator["_Match"]:
        """Every cluster at every shift against the frames, a few at a time."""
        if frames.shape[1:] != self.means.shape[1:] or not frames.size or not np.isfinite(frames).all():
            raise InputError(f"frames must be finite and of size {self.means.shape[1:]}, not {frames.shape[1:]}")
        precision = np.result_type(frames, np.float32)
        means, total = self.means - self.means.mean(), self.variances + self.noise
        constant = -0.5 * (np.log(2 * np.pi * total) + means**2 / total).sum((1, 2)) - np.log(total[0].size)
        filters = rfft2(np.stack([means / total, -0.5 / total]).astype(precision)).conj()
        count = max(WORKING_PIXELS // means.size, 1)
        for first in range(0, len(frames), count):
            span = slice(first, first + count)
            centred = frames[span].astype(precision) - float(self.means.mean())
            spectra = rfft2(np.stack([centred, centred**2]))
            logs = irfft2(spectra[0, :, None] * filters[0] + spectra[1, :, None] * filters[1], frames.shape[1:])
            logs -= (best := logs.max((2, 3), keepdims=True))
            shifts = np.exp(np.maximum(logs, LOG_UNLIKELY, out=logs), out=logs)
            yield _Match(span, spectra, shifts, constant + best[..., 0, 0] + np.log(shifts.sum((2, 3))))

    def _maximised(self, mass: Array, sums: Array, floor: float) -> "TransformedMixture":
        """The M step, from (C,) counts and the (C, 2, H, W) sums of aligned frames and of their squares."""
        mass = mass[:, None, None]
        mean, square = (sums / np.maximum(mass, UNRELATED)[..., None]).swapaxes(0, 1)
        spread, error = square - mean**2, mean + self.means.mean() - self.means
        gain = self.variances / (self.variances + self.noise)
        noise = (mass * ((1 - gain) ** 2 * (spread + error**2) + gain * self.noise)).mean((1, 2)).sum() / mass.sum()
        return TransformedMixture(
            np.where(mass > 0, self.means + gain * error, self.means),
            np.where(mass > 0, np.maximum(gain**2 * spread + gain * self.noise, floor), self.variances),
            max(float(noise), floor),
        )


class _Match(NamedTuple):
    span: slice  # of the t frames
    spectra: Array  # (2, t, H, W / 2 + 1) of the frames and their squares, about the model's mean level
    shifts: Array  # (t, C, H, W) the likelihood of each, relative to the cluster's best
    log_likelihoods: Array  # (t, C)


class JointFit(NamedTuple):
    mixture: TransformedMixture
    automaton: Automaton | None  # over the clusters; None with a uniform prior


def train_jointly(frames: Array, start: TransformedMixture, iterations: int, growth: Growth | None = None) -> JointFit:
    """Learn the clusters of (T, H, W) frames and, unless `growth` is None, their order (section 4.3).

    Each iteration's VLMM gives the next its prior. The objective thus changes as it goes, and no step can be checked
    against the last as `em.train` does.
    """
    mixture, automaton = start, None
    priors = normalised(np.ones((len(frames), len(start.means))))
    for _ in range(iterations):
        mixture, logs = mixture.improved(frames, priors)
        if growth:
            automaton = Automaton.of(grow([softmax(logs)], growth))
            priors = balanced(predict_clusters(automaton, logs))
    return JointFit(mixture, automaton)


def predict_clusters(automaton: Automaton, log_likelihoods: Array) -> Array:
    """(T, C) probability of each frame's cluster given the frames before it, from their (T, C) log likelihoods."""
    evidence = inference.Evidence.from_logs(log_likelihoods[None, :, None, automaton.terminals])
    start = normalised(np.ones((1, len(automaton))))
    return automaton.compact(inference.forward(start, automaton.transitions, evidence).predicted[0, :, 0])


def balanced(priors: Array) -> Array:
    """(T, C) priors in which every cluster has the same mass over time, so that an early leader attracts no more."""
    return priors / priors.mean(0) / priors.shape[1]
