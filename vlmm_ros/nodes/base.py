"""What all nodes share: checked parameters, guarded subscriptions, throttled logging and diagnostics."""

import re
from collections.abc import Callable
from time import monotonic
from typing import Any, Generic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy

from vlmm_ros.errors import InputError
from vlmm_ros.nodes.health import SILENCE, Traffic
from vlmm_ros.nodes.loop import Loop
from vlmm_ros.parameters import Spec
from vlmm_ros.settings import AnyParameters, misspelt, updated

Callback = Callable[[Any], None]

# All are volatile: a late subscriber must never act on an old gesture.
RELIABLE = QoSProfile(depth=10)
"""For every publisher, since a subscriber of either reliability can hear it."""
STREAM = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For small messages sent on every frame. Waiting for a lost one would only make the next ones late."""
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For messages that each supersede the last."""

REPORT_PERIOD = 1.0
"""Seconds between diagnostics, as is the ROS convention."""
LOG_PERIOD = 10.0
"""Seconds for which a warning is not repeated."""
MAX_WARNINGS = 10
"""The most that are logged in that time, on all subjects together."""


class BaseNode(Node, Generic[AnyParameters]):
    """A node whose ROS parameters are the fields of `settings`. If `adjustable`, they may be set while it runs."""

    def __init__(self, name: str, defaults: AnyParameters, adjustable: bool = False) -> None:
        super().__init__(name)
        self.settings = self._declare(defaults, adjustable)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self.traffic: dict[str, Traffic] = {}
        self._warnings: dict[str, float] = {}
        self._refusal = ""
        self._started_at = self._reported_at = monotonic()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self._loop = Loop(self)
        self.every(REPORT_PERIOD, self._publish_diagnostics)

    def run(self) -> None:
        """Serve callbacks until `stop`."""
        try:
            self._loop.run()
        finally:
            self.close()
            self.destroy_node()

    def stop(self) -> None:
        """Exit with status 0 once the current callback has returned. Any thread may call this."""
        self._loop.stop()

    def close(self) -> None:
        """Override to finish any work before the node exits."""

    def adjust(self, settings: AnyParameters) -> None:
        """Override to adopt settings before they replace `self.settings`, or to refuse them with an InputError."""

    def report(self) -> dict[str, str]:
        """Override to add values to the diagnostics."""
        return {}

    def awaited(self) -> str:
        """The topics without which the node can do nothing, while they are silent."""
        return " and ".join(each.topic for each in self.traffic.values() if each.required and not each.alive)

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """Start a timer that runs even when simulated time stands still."""
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(
        self, kind: type, topic: str, callback: Callback, qos: QoSProfile = STREAM, required: bool = True
    ) -> None:
        """Subscribe to a stamped message, through `guard`."""
        self.create_subscription(kind, topic, self.guard(topic, callback, required), qos)

    def guard(self, topic: str, callback: Callback, required: bool) -> Callback:
        """`callback`, through `attempt`, with its messages counted for the diagnostics."""
        traffic = self.traffic[topic] = Traffic(self.resolve_topic_name(topic), required)

        def guarded(message: Any) -> None:
            arrival = monotonic()
            self.attempt(topic, callback, message)
            stamp = message.header.stamp
            traffic.count(arrival, age=(self.get_clock().now().nanoseconds - stamp.nanosec) / 1e9 - stamp.sec)

        return guarded

    def attempt(self, topic: str, callback: Callback, data: Any) -> None:
        """Call `callback` on data from `topic`. If it raises InputError, log that and carry on."""
        try:
            callback(data)
        except InputError as error:
            self.traffic[topic].refused += 1
            self._refusal = f"Passed over a message on {self.traffic[topic].topic}: {error}"
            self.complain(re.sub(r"\d", "", self._refusal), self._refusal)  # one subject, whatever its stamps and sizes

    def complain(self, subject: str, text: str) -> None:
        """Log a warning, unless there has just been one on the same subject."""
        if subject not in self._warnings and len(self._warnings) < MAX_WARNINGS:
            self._warnings[subject] = monotonic()
            self.get_logger().warning(text)

    def _declare(self, defaults: AnyParameters, adjustable: bool) -> AnyParameters:
        try:
            values = {
                name: self.declare_parameter(name, spec.default, _descriptor(spec, adjustable)).value
                for name, spec in defaults.specs()
            }
        except ParameterException as error:
            raise InputError(str(error)) from error
        for complaint in misspelt(self._parameter_overrides, defaults):  # ROS would ignore it without a word
            self.get_logger().warning(complaint)
        return updated(defaults, values)

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {each.name: each.value for each in parameters}
        if values.keys() & dict(self.settings.specs()):
            try:
                settings = updated(self.settings, values)
                self.adjust(settings)
            except (InputError, OSError) as error:
                self.get_logger().warning(f"Refused to set {', '.join(values)}: {error}")
                return SetParametersResult(successful=False, reason=str(error))
            self.settings = settings
        return SetParametersResult(successful=True)

    def _publish_diagnostics(self) -> None:
        now = monotonic()
        self._warnings = {subject: at for subject, at in self._warnings.items() if now - at < LOG_PERIOD}
        values = self.report()
        for name, traffic in self.traffic.items():
            values |= {f"{name} {key}": value for key, value in traffic.report(now - self._reported_at).items()}
        self._reported_at = now
        status = DiagnosticStatus(name=self.get_fully_qualified_name(), hardware_id="none", message="OK")
        status.values = [KeyValue(key=key, value=value) for key, value in values.items()]
        if self._refusal:
            status.level, status.message, self._refusal = DiagnosticStatus.WARN, self._refusal, ""
        elif awaited := self.awaited():
            status.level, status.message = DiagnosticStatus.WARN, f"Waiting for {awaited}"
            if now - self._started_at > SILENCE:
                self.complain("waiting", status.message)
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def _descriptor(spec: Spec, adjustable: bool) -> ParameterDescriptor:
    # The dataclass checks the type. ROS's own check would refuse `plane_depth:=1` for want of a decimal point.
    descriptor = ParameterDescriptor(description=spec.description, read_only=not adjustable, dynamic_typing=True)
    if spec.choices:
        descriptor.additional_constraints = f"One of {', '.join(spec.choices)}"
    if spec.limits:
        low, high = spec.limits
        if isinstance(spec.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
    return descriptor
