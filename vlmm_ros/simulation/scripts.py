"""Ready-made scenes: the demo, a single occlusion, and the clips that teach the gestures."""

from collections.abc import Iterator, Sequence

import numpy as np

from vlmm_ros.simulation.acts import Act, cross, gesture, rest, wipe
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.room import Room
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.tracking.types import Trajectory

DEMO_GESTURES = ("wave", "swipe", "wave_both", "spread")
EXAMPLES = 5
"""Examples of each gesture, as in Brand et al."""


def with_pauses(*acts: Act, pause: float = 1.0) -> tuple[Act, ...]:
    """A script with a rest before, between and after `acts`."""
    return (*(each for act in acts for each in (rest(pause), act)), rest(pause))


def demo_scene(seed: int = 0, skin: str = "olive", camera: Camera = Camera()) -> Scene:
    """About 35 s: each of `DEMO_GESTURES`, four laps on which the pillar hides both hands, and hands that cross."""
    first, second, third, fourth = map(gesture, DEMO_GESTURES)
    script = with_pauses(first, second, wipe(clear_laps=3, hidden_laps=4), third, cross(), fourth)
    return Scene([Person(script, skin)], Room(pillar=True), camera, seed)


def occlusion_scene(seed: int = 0, skin: str = "olive", camera: Camera = Camera()) -> Scene:
    """10 s in which the pillar hides each hand once, for about 25 frames, after three laps in the open."""
    return Scene([Person(with_pauses(wipe(hidden_laps=1), pause=0.5), skin)], Room(pillar=True), camera, seed)


def teaching_clips(
    labels: Sequence[str] = DEMO_GESTURES, seed: int = 0, skin: str = "olive", camera: Camera = Camera()
) -> Iterator[tuple[str, Scene]]:
    """`EXAMPLES` clips of each label, each one performance between pauses, from a slightly different spot."""
    rng = np.random.default_rng([seed, EXAMPLES])  # another stream than that of a scene with this seed
    for label in labels:
        for _ in range(EXAMPLES):
            x, y, z = Person.place + rng.uniform(-1, 1, 3) * (0.1, 0.03, 0.06)
            person = Person(with_pauses(gesture(label)), skin, place=(x, y, z))
            yield label, Scene([person], camera=camera, seed=int(rng.integers(2**31)))


def teaching_examples(labels: Sequence[str] = DEMO_GESTURES, seed: int = 0) -> list[Trajectory]:
    """The gestures of `teaching_clips` as labelled trajectories, cut from start to end. Nothing is rendered."""
    examples = []
    for number, (label, clip) in enumerate(teaching_clips(labels, seed)):
        whole, [(start, end, _)] = clip.trajectory(f"{label}-{number % EXAMPLES + 1}", label), clip.gestures
        during = (start <= whole.times) & (whole.times <= end)
        examples.append(whole._replace(times=whole.times[during], positions=whole.positions[during]))
    return examples
