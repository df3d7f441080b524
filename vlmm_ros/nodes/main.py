"""The entry point of every node. It imports nothing heavy until signals and threads are settled."""

import signal
import sys
import threading
from importlib import import_module
from typing import TYPE_CHECKING

from vlmm_ros.errors import InputError
from vlmm_ros.threads import use_one_thread

if TYPE_CHECKING:
    from vlmm_ros.nodes.base import BaseNode

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main(name: str) -> None:
    """Run the node `name`: for "hand_tracker", the class HandTrackerNode of the module hand_tracker."""
    # Every later thread inherits the mask, so no signal can interrupt an import, a callback or the clean-up.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    use_one_thread()

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    node_class = getattr(import_module(f"vlmm_ros.nodes.{name}"), f"{name.title().replace('_', '')}Node")
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = node_class()
        threading.Thread(target=_stop_on_signal, args=(node,), daemon=True).start()
        node.run()
    except (InputError, OSError) as error:
        sys.exit(f"{name}: {error}")
    finally:
        rclpy.shutdown()


def _stop_on_signal(node: "BaseNode") -> None:
    signal.sigwait(STOP_SIGNALS)
    node.stop()
