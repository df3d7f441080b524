"""Fits the blend to rehearsed forecasts. It departs from the default only as far as the evidence warrants."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.blend import Blend, doubts
from vlmm_ros.gestures.forecasting.rehearsal import Trials

_COVERAGE = 0.91  # a little over 90 %, since a rehearsal on the same people is easier than real use

_PRIOR_TRIALS = 100.0  # a change of one `_LEEWAY` in one weight must pay for itself by this many trials' whole error
_TRUST_LEEWAY = 1.0
_GAIN_LEEWAY = np.array([0.3, 1, 0.5, 6, 3, 1.5, 1, 1, 0.5])[:, None]  # by term: small ones need large gains
_CAUTION_LEEWAY = 1.0
_ITERATIONS = 60

Loss = Callable[[Array], tuple[float, Array]]
"""A sum over the trials, and its gradient."""


def calibrate(trials: Trials | None, start: Blend) -> Blend:
    if trials is None:
        return start
    errors = np.linalg.norm(start.mix(trials.evidence).displacements - trials.displacements, axis=1)
    if not (unit := errors.mean()) > 0:
        return start
    blend = _fit_mixture(trials, start, unit)
    return replace(blend, caution=_fit_caution(trials, blend, unit))


def _fit_mixture(trials: Trials, start: Blend, unit: float) -> Blend:
    """Least mean distance, which unlike least squares is not led by the rare gross error."""
    evidence = trials.evidence

    def unpack(weights: Array) -> Blend:
        trust, gains = np.split(weights, [start.trust.size])
        return replace(start, trust=trust.reshape(start.trust.shape), gains=gains.reshape(start.gains.shape))

    def loss(weights: Array) -> tuple[float, Array]:
        displacements, shares, corrected = unpack(weights).mix(evidence)
        errors = (displacements - trials.displacements) / unit
        distances = np.sqrt(np.einsum("nd,nd->n", errors, errors) + 1e-4)
        slopes = errors / (unit * distances[:, None])
        by_score = shares * np.einsum("nsd,nd->ns", corrected - displacements[:, None], slopes)
        by_gain = np.einsum("nstd,nd->nst", evidence.terms, slopes) * shares[..., None]
        trust = np.einsum("ns,nsc->sc", by_score, evidence.cues)
        return distances.sum(), np.r_[trust.ravel(), (by_gain.reshape(len(shares), -1).T @ evidence.basis).ravel()]

    leeway = np.r_[np.full(start.trust.size, _TRUST_LEEWAY), np.broadcast_to(_GAIN_LEEWAY, start.gains.shape).ravel()]
    return unpack(_minimise(loss, np.r_[start.trust.ravel(), start.gains.ravel()], leeway, -np.inf))


def _fit_caution(trials: Trials, blend: Blend, unit: float) -> Array:
    """Quantile regression of the errors on the doubts."""
    blended = blend.mix(trials.evidence)
    errors = np.linalg.norm(blended.displacements - trials.displacements, axis=1) / unit
    evidence = trials.evidence
    cases = [1 - evidence.guidance, evidence.guidance]
    lengths = np.einsum("cn,dn,nk->ncdk", cases, doubts(evidence, blended) / unit, evidence.basis)
    lengths = lengths.reshape(len(errors), -1)

    def loss(caution: Array) -> tuple[float, Array]:
        excess = errors - lengths @ caution
        rounded = np.sqrt(excess**2 + 1e-4)  # the pinball loss without its corner
        return (rounded + (2 * _COVERAGE - 1) * excess).sum(), -(excess / rounded + 2 * _COVERAGE - 1) @ lengths

    start = blend.caution.ravel()
    return _minimise(loss, start, np.full(len(start), _CAUTION_LEEWAY), 0.0).reshape(blend.caution.shape)


def _minimise(loss: Loss, start: Array, leeway: Array, lowest: float) -> Array:
    from scipy.optimize import Bounds, minimize

    def penalised(change: Array) -> tuple[float, Array]:
        value, gradient = loss(start + leeway * change)
        return value + _PRIOR_TRIALS * change.dot(change), leeway * gradient + 2 * _PRIOR_TRIALS * change

    bounds = Bounds((lowest - start) / leeway, np.full(len(start), np.inf))
    found = minimize(
        penalised, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _ITERATIONS}
    )
    return np.maximum(start + leeway * found.x, lowest)
