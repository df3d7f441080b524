"""Video files and webcams, in and out, through OpenCV."""

import itertools
import logging
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.files import replacing
from vlmm_ros.vision.frame import Frame, Picture
from vlmm_ros.vision.quiet import quiet

USUAL_RATE = 30.0
"""Frames a second, where a file states no believable rate."""

LENGTH_TOLERANCE = 1.0
"""Seconds by which a whole video may fall short of its stated length, which often includes the sound."""

CODECS = ("avc1", "mp4v")
"""H.264 where OpenCV has an encoder for it, as in Ubuntu's build. pip's has only MPEG-4, which browsers do not play."""

FRAMES_FOR_RATE = 10
"""How many stamps a video's rate is taken from."""

log = logging.getLogger(__name__)

# FFmpeg also complains while decoding, from its own threads. OpenCV reads this when it first opens a video.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # AV_LOG_QUIET


def read_video(source: Path | str | int) -> Iterator[Frame]:
    """The frames of a file, stamped in seconds from its first, or of a camera, stamped with the time of day.

    A source that cannot be read is refused by this call, before any frame is asked for.
    """
    frames = _camera_frames(source) if isinstance(source, int) else _file_frames(Path(source))
    return itertools.chain([next(frames)], frames)


def _file_frames(path: Path) -> Iterator[Frame]:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a video' if path.is_dir() else 'no such file'}")
    # Absolute, so that FFmpeg never takes a name with a colon for a network address.
    with _capturing(str(path.resolve()), cv2.CAP_FFMPEG) as capture:
        found, pixels = capture.read()
        if not found or capture.get(cv2.CAP_PROP_FOURCC) == _fourcc("ansi"):  # FFmpeg would film a text file
            raise InputError(f"{path}: not a video that can be decoded")
        rate = capture.get(cv2.CAP_PROP_FPS)
        period = 1 / (rate if 0 < rate <= 1000 else USUAL_RATE)
        t, first = 0.0, capture.get(cv2.CAP_PROP_POS_MSEC)
        while found:
            yield Frame(t, Picture(pixels))
            found, pixels = capture.read()
            stated = (capture.get(cv2.CAP_PROP_POS_MSEC) - first) / 1000
            t = stated if stated > t else t + period  # raw streams state no stamps
        length = capture.get(cv2.CAP_PROP_FRAME_COUNT) / rate if rate > 0 else 0.0
        if t < length - LENGTH_TOLERANCE:
            log.warning("%s: only the first %.1f s of %.1f s can be decoded", path, t, length)


def _camera_frames(index: int) -> Iterator[Frame]:
    with _capturing(index, cv2.CAP_ANY) as capture:
        if not capture.isOpened():
            raise InputError(f"camera {index} cannot be opened: is it plugged in, and free of other programs?")
        start = time.time() - time.monotonic()  # the time of day may be set back while we run
        while capture.grab():
            t = start + time.monotonic()
            found, pixels = capture.retrieve()
            if found:
                yield Frame(t, Picture(pixels))
        raise InputError(f"camera {index} gives no more images")


class VideoWriter(ExitStack):
    """Writes an .mp4, .avi or .mkv, which appears when the `with` block ends without an error.

    Each image becomes one frame, at the size of the first and the rate that the first few stamps show.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._waiting: list[tuple[float, Array]] = []
        self._encoder: cv2.VideoWriter | None = None
        self._count = 0

    def __enter__(self) -> "VideoWriter":
        self._scratch = self.enter_context(replacing(self._path))
        self.push(self._finish)
        return self

    def write(self, t: float, image: Array) -> None:
        """Add a BGR image stamped `t` seconds."""
        self._count += 1
        if self._encoder is not None:
            self._encoder.write(cv2.resize(image, self._size))
            return
        self._waiting.append((t, image.copy()))
        if len(self._waiting) == FRAMES_FOR_RATE:
            self._start()

    def _start(self) -> None:
        steps = [b - a for (a, _), (b, _) in itertools.pairwise(self._waiting) if b > a]
        rate = min(max(1 / statistics.median(steps), 1.0), 240.0) if steps else USUAL_RATE  # what players accept
        height, width = self._waiting[0][1].shape[:2]
        self._size = width + width % 2, height + height % 2  # the codecs store colour for 2 x 2 pixels
        for codec in CODECS:
            with quiet():
                encoder = cv2.VideoWriter(str(self._scratch), cv2.CAP_FFMPEG, _fourcc(codec), rate, self._size)
            if encoder.isOpened():
                break
        else:
            raise InputError(f"{self._path}: cannot write a video there; its name must end in .mp4, .avi or .mkv")
        for _, image in self._waiting:
            encoder.write(cv2.resize(image, self._size))
        self._encoder, self._waiting = encoder, []

    def _finish(self, error: type[BaseException] | None, *_: object) -> None:
        if self._waiting and not error:
            self._start()
        if self._encoder is not None:
            self._encoder.release()
        if error:
            return
        if not self._count:
            raise InputError(f"{self._path}: there are no images to write")
        with _capturing(str(self._scratch), cv2.CAP_FFMPEG) as written:  # OpenCV does not report a failed write
            if written.get(cv2.CAP_PROP_FRAME_COUNT) < self._count - 1:
                raise InputError(f"{self._path}: the video could not be written whole. Is the disk full?")


def _fourcc(code: str) -> int:
    return int.from_bytes(code.encode(), "little")


@contextmanager
def _capturing(source: str | int, backend: int) -> Iterator[cv2.VideoCapture]:
    with quiet():
        capture = cv2.VideoCapture(source, backend)
    try:
        yield capture
    finally:
        capture.release()
