"""The demo's model, taught as a user would teach one: from videos."""

from vlmm_ros.gestures.cutting import cut_repetitions
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.training import train
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.scripts import teaching_clips
from vlmm_ros.tracking.history import gather


def teach(depth: bool) -> Model:
    """Track each synthetic clip, and cut its gesture out at the pauses. A model taught with `depth` needs depth."""
    camera = Camera(size=(320, 240), rate=15.0, depth=depth)  # quick to render; a model depends on neither figure
    examples = []
    for number, (label, clip) in enumerate(teaching_clips(camera=camera)):
        for whole in gather(step.hands for step in map(Pipeline().update, clip) if step):
            examples += [each._replace(sequence=f"clip {number}", label=label) for each in cut_repetitions(whole)]
    return train(examples)[0]
