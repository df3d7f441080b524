import struct

import numpy as np
import pytest

from vlmm_ros.errors import InputError
from vlmm_ros.recordings.video import VideoWriter, read_video


def write(path, images, rate=15):
    with VideoWriter(path) as video:
        for index, image in enumerate(images):
            video.write(1000 + index / rate, image)
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
@pytest.mark.parametrize("count", [3, 14])
def test_a_video_keeps_its_images_and_rate(tmp_path, photo, suffix, count, capfd):
    frames = list(read_video(write(tmp_path / f"a:b{suffix}", [photo] * count)))
    np.testing.assert_allclose([frame.t for frame in frames], np.arange(count) / 15, atol=1e-3)
    assert np.abs(frames[-1].picture.bgr().astype(int) - photo).mean() < 5
    assert capfd.readouterr().err == ""


def test_odd_and_changing_sizes_lose_no_frame(tmp_path, photo):
    frames = list(read_video(write(tmp_path / "a.mp4", [photo[:101, :151]] * 11 + [photo] * 2)))
    assert [frame.picture.size for frame in frames] == [(152, 102)] * 13


def test_stamps_follow_a_variable_frame_rate(tmp_path, photo):
    path = write(tmp_path / "a.avi", [np.roll(photo, shift, 1) for shift in range(6)])
    # An AVI marks a dropped frame by an empty chunk, so that later frames keep their times.
    data = path.read_bytes().partition(b"idx1")[0]
    start = data.index(b"movi") + 4
    for _ in range(3):
        start += 8 + (struct.unpack_from("<I", data, start + 4)[0] + 1) // 2 * 2
    path.write_bytes(data[:start] + b"00dc\0\0\0\0" * 2 + data[start:])
    assert [round(frame.t * 15) for frame in read_video(path)][:5] == [0, 1, 2, 5, 6]


def test_a_video_that_was_cut_yields_its_start_and_says_so(tmp_path, caplog):
    path = write(tmp_path / "a.avi", np.random.default_rng(0).integers(0, 256, (90, 48, 64, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 10 < len(list(read_video(path))) < 70
    assert "only the first" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"), [("a.mp4", None), ("a.mp4", b""), ("a.avi", b"RIFF" * 99), ("a.nfo", b"some text\n" * 999)]
)
def test_what_is_no_video_gets_one_line_and_no_noise(tmp_path, capfd, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="no such file" if content is None else "not a video"):
        read_video(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_an_interrupted_video_leaves_the_earlier_one(tmp_path, photo):
    def interrupted():
        yield from [photo] * 12
        raise KeyboardInterrupt

    earlier = write(tmp_path / "a.mp4", [photo]).read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a.mp4", interrupted())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def test_an_unknown_container_is_refused(tmp_path, photo):
    with pytest.raises(InputError, match="must end in"):
        write(tmp_path / "new" / "a.video", [photo])
    assert not list(tmp_path.iterdir())
