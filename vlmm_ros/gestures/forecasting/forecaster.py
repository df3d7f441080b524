"""The forecaster that the node, the pipeline and the library share."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from vlmm_ros.gestures.forecasting.context import RATE
from vlmm_ros.gestures.forecasting.coupling import strokes_of
from vlmm_ros.gestures.forecasting.follower import PATIENCE, Follower, follow
from vlmm_ros.gestures.forecasting.motion import MotionModel
from vlmm_ros.gestures.forecasting.plan import Plan
from vlmm_ros.gestures.resampling import Resampler, Sample
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.pairing import pair_up
from vlmm_ros.tracking.types import FARTHEST, Forecast, Forecasts, Hand, Hands, Range, State

_LOG = logging.getLogger(__name__)

_PLAN_LIFE = 12  # steps for which a plan serves, unless something is learned: planning is most of the cost
_GUIDED_LIFE = 2  # steps for which it serves while the hand is hidden and its partner is seen
_ASTRAY_AFTER = 6  # steps from which a seen hand that is outside its plan's radius gets a new one
_PAIRING_LIFE = 15  # steps between choices of partners


@dataclass(frozen=True)
class ForecastParameters(Parameters):
    horizon: float = parameter(1.0, "Seconds ahead that each forecast covers.", (0.1, 3.0))
    memory: float = parameter(60.0, "Seconds of each hand's own past that are kept to forecast from.", (10.0, 600.0))


class Forecaster:
    """Learns from each hand's own past as it runs, so it needs no `motion` model, and does better with one."""

    def __init__(self, motion: MotionModel | None = None, parameters: ForecastParameters | None = None) -> None:
        parameters = parameters or ForecastParameters()
        self._motion = motion
        self._ahead = np.arange(round(parameters.horizon * RATE) + 1) / RATE
        self._capacity = round(parameters.memory * RATE)
        self._warned = False
        self._reset(None)

    def _reset(self, stream: tuple[int, int] | None) -> None:
        self._stream = stream  # the epoch, and the number of axes
        self._resampler = Resampler(RATE)
        self._followers: dict[int, Follower] = {}
        self._plans: dict[int, Plan] = {}
        self._partners: dict[int, int] = {}
        self._unsampled: set[int] = set()
        self._steps, self._t = 0, 0.0

    def update(self, hands: Hands) -> Forecasts:
        """Each hand's path from `hands.t` on. Only seen positions are learned from."""
        usable = tuple(hand for hand in hands.hands if math.hypot(*hand.position.tolist()) < FARTHEST)
        if usable and (stream := (hands.epoch, len(usable[0].position))) != self._stream:
            self._reset(stream)
        live = {hand.id for hand in usable}
        self._unsampled &= live
        for id_ in self._followers.keys() - live:
            del self._followers[id_]
            self._plans.pop(id_, None)
        samples = self._resampler.update(hands._replace(hands=usable))
        if samples:
            self._rescue(samples[-1], usable)
        for sample in samples:
            self._follow(sample)
        return Forecasts(hands.t, hands.epoch, tuple(self._forecast(hand, hands.t) for hand in usable))

    def _rescue(self, sample: Sample, hands: tuple[Hand, ...]) -> None:
        """A lone sighting between two steps gives no sample. If a hand has only such, take them to the last step."""
        for hand in hands:
            if hand.id in sample.positions:
                self._unsampled.discard(hand.id)
            elif hand.state is State.SEEN:
                if hand.id in self._unsampled:
                    sample.positions[hand.id] = hand.position
                self._unsampled.add(hand.id)

    def _follow(self, sample: Sample) -> None:
        new = sorted(sample.positions.keys() - self._followers.keys())
        for id_ in new:
            dimensions, motion = len(sample.positions[id_]), self._motion
            if motion and motion.dimensions != dimensions:
                self._warn(f"is {motion.dimensions}-D and the hands are {dimensions}-D")
                motion = None
            self._followers[id_] = Follower(dimensions, self._capacity, motion)
        if new or self._steps % _PAIRING_LIFE == 0:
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
            plan = self._plans[hand.id] = self._plan(follower, flat=hand.range is Range.ASSUMED)

        positions = plan.read(plan.positions, t, count)
        if hand.state is not State.SEEN or plan.age:
            covariances = plan.read(plan.covariances, t, count)
        else:  # near steps are as sure as in a new plan, and far ones as unsure as they were in this
            steps = np.arange(count)
            covariances = plan.covariances.take(steps + np.minimum(steps, int(plan.steps_until(t))), 0, mode="clip")
        if hand.state is State.SEEN:
            positions += hand.position - positions[0]
        return Forecast(hand.id, times, positions, covariances)

    def _is_stale(self, plan: Plan, follower: Follower) -> bool:
        steps = round((self._t - plan.t) * RATE)
        if follower.age == plan.age == PATIENCE:
            return False
        if steps >= _PLAN_LIFE or bool(follower.age) != bool(plan.age):
            return True
        if follower.age:
            return steps >= _GUIDED_LIFE and follower.partner_age == 0
        return steps >= _ASTRAY_AFTER and math.dist(follower.position, plan.positions[steps]) > plan.radii[steps]

    def _plan(self, follower: Follower, flat: bool) -> Plan:
        steps = np.maximum(follower.age + np.arange(len(self._ahead) + _PLAN_LIFE), 1)
        appraisal = follower.appraise(steps)
        if self._motion and appraisal.blend is not self._motion.blend and follower.past.shape[2] > PATIENCE:
            self._warn("seems to be in another unit than the hands")
        return Plan.of(appraisal, self._t, follower.age, follower.position, flat)

    def _warn(self, fault: str) -> None:
        if not self._warned:
            self._warned = True
            _LOG.warning(f"The motion model {fault}, so forecasts use each hand's own past alone.")
