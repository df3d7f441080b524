"""The forecaster that the node, the pipeline and the library share."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.context import RATE
from vlmm_ros.gestures.forecasting.coupling import strokes_of
from vlmm_ros.gestures.forecasting.follower import PATIENCE, Follower, follow
from vlmm_ros.gestures.forecasting.memory import PERIOD
from vlmm_ros.gestures.forecasting.motion import MotionModel
from vlmm_ros.gestures.resampling import Resampler, Sample
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.pairing import pair_up
from vlmm_ros.tracking.types import Forecast, Forecasts, Hand, Hands, Range, State
from vlmm_ros.tracking.uncertainty import radii_of

_LOG = logging.getLogger(__name__)

_REPLAN = 6  # steps for which a plan is only shifted to the hand, while the hand is in view or nothing is
_REPAIR = 15  # steps between choices of partners
_HABIT, _ROUND = 0.4, 0.15  # the shares, in a covariance's shape, of the hand's whole past and of a sphere
_FLAT = 1e-6  # an axis with less than this share of a hand's variance is one that it cannot move along
_LEAST_RADIUS = 1e-9


@dataclass(frozen=True)
class ForecastParameters(Parameters):
    horizon: float = parameter(1.0, "Seconds ahead that each forecast covers.", (0.1, 3.0))
    memory: float = parameter(60.0, "Seconds of each hand's own past that are kept to forecast from.", (10.0, 600.0))


class _Plan(NamedTuple):
    """A hand's expected path at `RATE`, from the step stamped `t` on."""

    t: float
    age: int  # steps for which the hand had been hidden by then
    positions: Array  # (P, D)
    covariances: Array  # (P, D, D)

    def at(self, values: Array, t: float, count: int) -> Array:
        """`count` steps of `values` from `t` on; the last is held."""
        whole, part = divmod(max(t - self.t, 0.0) * RATE, 1.0)
        first = int(min(whole, len(values)))
        values = values.take(np.arange(first, first + count + 1), axis=0, mode="clip")
        return values[:-1] + part * (values[1:] - values[:-1])


class Forecaster:
    """Learns from each hand's own past as it runs, so it needs no `motion` model, and does better with one."""

    def __init__(self, motion: MotionModel | None = None, parameters: ForecastParameters | None = None) -> None:
        parameters = parameters or ForecastParameters()
        self._motion = motion
        self._ahead = np.arange(round(parameters.horizon * RATE) + 1) / RATE
        self._capacity = round(parameters.memory * RATE)
        self._resampler = Resampler(RATE)
        self._warned = False
        self._reset(None)

    def _reset(self, stream: tuple[int, int] | None) -> None:
        self._stream = stream
        self._followers: dict[int, Follower] = {}
        self._plans: dict[int, _Plan] = {}
        self._partners: dict[int, int] = {}
        self._steps, self._t = 0, 0.0

    def update(self, hands: Hands) -> Forecasts:
        """Each hand's path from `hands.t` on. Only seen positions are learned from."""
        usable = tuple(hand for hand in hands.hands if np.isfinite(hand.position).all())
        if usable and (stream := (hands.epoch, len(usable[0].position))) != self._stream:
            self._reset(stream)
            self._resampler = Resampler(RATE)
        live = {hand.id for hand in usable}
        for by_id in self._followers, self._plans:
            for id_ in by_id.keys() - live:
                del by_id[id_]
        for sample in self._resampler.update(hands._replace(hands=usable)):
            self._follow(sample)
        return Forecasts(hands.t, hands.epoch, tuple(self._forecast(hand, hands.t) for hand in usable))

    def _follow(self, sample: Sample) -> None:
        new = sorted(sample.positions.keys() - self._followers.keys())
        for id_ in new:
            dimensions, motion = len(sample.positions[id_]), self._motion
            if motion and motion.dimensions != dimensions:
                self._warn(f"is {motion.dimensions}-D and the hands are {dimensions}-D")
                motion = None
            self._followers[id_] = Follower(dimensions, self._capacity, motion)
        if new or self._steps % _REPAIR == 0:
            strokes = {id_: strokes_of(each.past[0]) for id_, each in self._followers.items() if each.age < PATIENCE}
            self._partners = pair_up(strokes, self._partners)
        follow(self._followers, sample.positions, self._partners)
        self._steps, self._t = self._steps + 1, sample.t

    def _forecast(self, hand: Hand, t: float) -> Forecast:
        times, count = t + self._ahead, len(self._ahead)
        follower = self._followers.get(hand.id)
        if follower is None:  # it has not been seen for a whole step yet
            return Forecast(hand.id, times, np.tile(hand.position, (count, 1)), np.tile(hand.covariance, (count, 1, 1)))
        plan = self._plans.get(hand.id)
        if plan is None or self._is_stale(plan, follower):
            plan = self._plans[hand.id] = self._plan(follower, hand)

        positions = plan.at(plan.positions, t, count)
        if hand.state is State.SEEN:
            covariances = plan.covariances[:count] if not plan.age else plan.at(plan.covariances, t, count)
            return Forecast(hand.id, times, positions + (hand.position - positions[0]), covariances)
        return Forecast(hand.id, times, positions, plan.at(plan.covariances, t, count))

    def _is_stale(self, plan: _Plan, follower: Follower) -> bool:
        steps = round((self._t - plan.t) * RATE)
        if follower.age == plan.age == PATIENCE or not steps:
            return False
        guided = follower.age > 0 and follower.partner_age == 0
        return bool(follower.age) != bool(plan.age) or steps >= (PERIOD if guided else _REPLAN)

    def _plan(self, follower: Follower, hand: Hand) -> _Plan:
        steps = follower.age + np.arange(len(self._ahead) + _REPLAN + 1)
        evidence, scatters, habit, blend = follower.appraise(np.maximum(steps, 1))
        if self._motion and blend is not self._motion.blend and follower.past.shape[2] > PATIENCE:
            self._warn("seems to be in another unit than the hands")
        blended = blend.mix(evidence)
        displacements, sphere = blended.displacements * (steps > 0)[:, None], np.eye(len(habit))
        if hand.range is Range.ASSUMED:  # it is held to a plane, which a model trained with depth does not know
            displacements = displacements @ np.linalg.solve(habit + (_FLAT * habit.trace() or 1.0) * sphere, habit)

        apart = blended.corrected - blended.displacements[:, None]
        shapes = np.einsum(
            "hs,hsde->hde", blended.shares, scatters.swapaxes(0, 1) + apart[..., None] * apart[..., None, :]
        )
        shapes = (
            (1 - _HABIT - _ROUND) * _unit_trace(shapes) + _HABIT * _unit_trace(habit) + _ROUND * _unit_trace(sphere)
        )
        radii = np.maximum(blend.radii(evidence, blended), _LEAST_RADIUS)
        covariances = shapes * ((radii / radii_of(shapes)) ** 2)[:, None, None]
        return _Plan(self._t, follower.age, follower.position + displacements, covariances)

    def _warn(self, fault: str) -> None:
        if not self._warned:
            self._warned = True
            _LOG.warning(f"The motion model {fault}, so forecasts use each hand's own past alone.")


def _unit_trace(matrices: Array) -> Array:
    return matrices / (matrices.trace(axis1=-2, axis2=-1)[..., None, None] + 1e-300)
