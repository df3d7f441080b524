"""A cheaper `rclpy.spin`.

For each message, rclpy's executor builds two wait sets, a task and several coroutines, which costs as much as tracking
a frame. This loop keeps one wait set and calls subscriptions and timers directly, as `rclpy.wait_for_message`
does. Services, which are rare, it leaves to an executor on the same thread. It serves no clients or actions.
"""

from rclpy.executors import SingleThreadedExecutor
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

FOREVER = -1


class Loop:
    """Serves the subscriptions, timers and services of one node."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._alarm = GuardCondition(None, None, context=node.context)  # not the node's, which a signal may outlive
        self._sizes: tuple[int, ...] = ()
        self._stopping = False

    def run(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        try:
            while not self._stopping:
                self._serve(executor)
        finally:
            executor.shutdown()  # left to the garbage collector, it may print a traceback

    def stop(self) -> None:
        """End `run` once the callbacks that are due have returned. Any thread may call this."""
        self._stopping = True
        self._alarm.trigger()

    def _serve(self, executor: SingleThreadedExecutor) -> None:
        """Wait, then take one message from each subscription that has one, in the order of their creation."""
        node = self._node
        subscriptions, timers, services = list(node.subscriptions), list(node.timers), list(node.services)
        if self._sizes != (sizes := (len(subscriptions), 1, len(timers), 0, len(services), 0)):
            self._sizes, self._waits = sizes, rclpy_implementation.WaitSet(*sizes, node.context.handle)
        waits = self._waits
        waits.clear_entities()
        waits.add_guard_condition(self._alarm.handle)
        for entities, add in (
            (subscriptions, waits.add_subscription),
            (timers, waits.add_timer),
            (services, waits.add_service),
        ):
            for entity in entities:
                add(entity.handle)
        waits.wait(FOREVER)

        ready = waits.get_ready_entities("subscription")
        for each in subscriptions:
            if each.handle.pointer in ready and (taken := each.handle.take_message(each.msg_type, each.raw)):
                each.callback(taken[0])
        if waits.get_ready_entities("timer"):
            for timer in timers:
                if timer.handle.is_timer_ready():
                    timer.handle.call_timer()
                    timer.callback()
        if waits.get_ready_entities("service"):
            executor.spin_once(timeout_sec=0)
