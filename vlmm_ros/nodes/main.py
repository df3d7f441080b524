"""The entry point of every node. It imports nothing heavy until signals and threads are settled."""

import ctypes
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
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def main(name: str) -> None:
    """Run the node `name`: for "hand_tracker", the class HandTrackerNode of the module hand_tracker."""
    # Every later thread inherits the mask, so no signal can interrupt an import, a callback or the clean-up.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    use_one_thread()
    reuse_image_memory()

    import rclpy
    import scipy.optimize  # noqa: F401  The stages import it, and scipy.sparse, on first use, which would drop frames
    from rclpy.signals import SignalHandlerOptions

    node_class = getattr(import_module(f"vlmm_ros.nodes.{name}"), f"{name.title().replace('_', '')}Node")
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # bad --ros-args, such as a parameter file that is not there
        sys.exit(f"{name}: {error}")
    try:
        node = node_class()
        threading.Thread(target=_stop_on_signal, args=(node,), daemon=True).start()
        node.run()
    except (InputError, OSError) as error:
        sys.exit(f"{name}: {error}")
    finally:
        rclpy.shutdown()


def reuse_image_memory() -> None:
    """Have glibc keep the buffers of one image for the next.

    rclpy copies each image several times. By default the copies go back to the kernel when freed, and faulting their
    pages in again on every frame costs more than tracking it.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it allows, and room for a 4K image
        mallopt(M_TRIM_THRESHOLD, 128 * 2**20)


def _stop_on_signal(node: "BaseNode") -> None:
    signal.sigwait(STOP_SIGNALS)
    node.stop()
