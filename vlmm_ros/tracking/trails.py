"""What the debug view and the rviz markers both show of a hand: its colour and its recent past."""

from collections import deque
from itertools import groupby, pairwise

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.types import Hands, State

# Bright, distinct from their neighbours in the list, and unlike skin.
_PALETTE = (
    (0, 200, 255), (255, 214, 0), (255, 80, 200), (90, 230, 90),
    (150, 130, 255), (255, 130, 30), (0, 235, 190), (255, 80, 80),
)  # fmt: skip
_MAX_POINTS = 2000  # of one trail, however fast the frames come


def colour_of(id_: int) -> tuple[int, int, int]:
    """Red, green and blue, each 0 to 255."""
    return _PALETTE[(id_ - 1) % len(_PALETTE)]


class Trails:
    """The last `seconds` of each live track. A track that has ended leaves nothing behind."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._epoch: int | None = None
        self._points: dict[int, deque[tuple[float, bool, Array]]] = {}

    def update(self, hands: Hands) -> None:
        known = self._points if hands.epoch == self._epoch else {}
        self._epoch = hands.epoch
        self._points = {hand.id: known.get(hand.id) or deque(maxlen=_MAX_POINTS) for hand in hands.hands}
        for hand in hands.hands:
            points = self._points[hand.id]
            points.append((hands.t, hand.state is State.SEEN, hand.position))
            while points[0][0] < hands.t - self._seconds:
                points.popleft()

    def stretches(self, id_: int) -> list[tuple[bool, list[Array]]]:
        """Oldest first: whether the hand was seen, and its positions. Each stretch starts where the last one ends."""
        stretches = []
        for seen, run in groupby(pairwise(self._points.get(id_, ())), lambda step: step[0][1] and step[1][1]):
            steps = list(run)
            stretches.append((seen, [steps[0][0][2], *(end[2] for _, end in steps)]))
        return stretches
