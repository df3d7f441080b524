import struct

import cv2
import numpy as np
import pytest

from vlmm_ros.messages import header_message
from vlmm_ros.recordings.bags.definitions import build_for_bag as build


class Driver:
    """Makes the messages of a camera driver, without the code under test."""

    def image(self, pixels, encoding, t=0.0, frame_id="optical", padding=0, **fields):
        rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
        rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=255)
        shape = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1], "data": rows.ravel()}
        header = header_message(build, t, frame_id)
        return build("sensor_msgs/Image", header=header, encoding=encoding, **shape | fields)

    def compressed(self, pixels, suffix, description, t=0.0, frame_id="optical", prefix=b""):
        data = np.frombuffer(prefix + cv2.imencode(suffix, pixels)[1].tobytes(), np.uint8)
        header = header_message(build, t, frame_id)
        return build("sensor_msgs/CompressedImage", header=header, format=description, data=data)

    def encoded(self, bgr, encoding, t=0.0, padding=0):
        if encoding in ("jpeg", "png"):
            return self.compressed(bgr, f".{encoding}", f"rgb8; {encoding} compressed bgr8", t)
        if encoding[:3] in ("bgr", "rgb"):
            pixels = np.dstack([bgr, np.full(bgr.shape[:2], 9, np.uint8)])
            channels = ["bgra".index(letter) for letter in encoding[:-1]]
            return self.image(pixels[..., channels], encoding, t, padding=padding)
        # ITU-R BT.601, in its limited range
        weights = [[0.098, 0.504, 0.257], [0.439, -0.291, -0.148], [-0.071, -0.368, 0.439]]
        yuv = cv2.transform(bgr, np.column_stack([weights, (16, 128, 128)]))
        (height, width), luma = bgr.shape[:2], yuv[..., 0]
        if encoding in ("nv12", "nv21"):
            chroma = cv2.resize(yuv, (width // 2, height // 2))[..., [1, 2] if encoding == "nv12" else [2, 1]]
            return self.image(np.vstack([luma, chroma.reshape(-1, width)]), encoding, t, padding=padding, height=height)
        chroma = cv2.resize(yuv, (width // 2, height))[..., 1:].reshape(height, width)
        pair = [chroma, luma] if encoding in ("yuv422", "uyvy") else [luma, chroma]
        return self.image(np.dstack(pair), encoding, t, padding=padding)

    def colour(self, t, size=(32, 24), **options):
        return self.image(np.full((*size[::-1], 3), 90, np.uint8), "bgr8", t, **options)

    def depth(self, t, size=(16, 12), **options):
        return self.image(np.full(size[::-1], 1500, np.uint16), "16UC1", t, **options)

    def inverse_depth(self, metres, quantization=100.0, furthest=10.0):
        scale = quantization * (quantization + 1)
        offset = 1 - scale / furthest
        codes = np.nan_to_num(scale / metres + offset).astype(np.uint16)
        return self.compressed(
            codes, ".png", "32FC1; compressedDepth png", prefix=struct.pack("<iff", 0, scale, offset)
        )

    def info(self, focal, frame_id="optical", size=(32, 24)):
        k = np.array([focal, 0, 15.0, 0, focal, 11, 0, 0, 1])
        header = header_message(build, 0.0, frame_id)
        return build("sensor_msgs/CameraInfo", header=header, width=size[0], height=size[1], k=k)

    def pose(self, t, position, yaw=0.0, parent="map"):
        pose = build("geometry_msgs/Pose", position=self._xyz("Point", position), orientation=self._turn(yaw))
        return build("geometry_msgs/PoseStamped", header=header_message(build, t, parent), pose=pose)

    def tf(self, t, parent, child, position, yaw=0.0):
        link = build("geometry_msgs/Transform", translation=self._xyz("Vector3", position), rotation=self._turn(yaw))
        header = header_message(build, t, parent)
        stamped = build("geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=link)
        return build("tf2_msgs/TFMessage", transforms=[stamped])

    def _xyz(self, kind, position):
        return build(f"geometry_msgs/{kind}", **dict(zip("xyz", map(float, position), strict=True)))

    def _turn(self, yaw):
        return build("geometry_msgs/Quaternion", z=np.sin(yaw / 2), w=np.cos(yaw / 2))


@pytest.fixture(scope="session")
def driver():
    return Driver()


@pytest.fixture(scope="session")
def photo():
    """Smooth patches of colour, 320 x 240."""
    patches = np.random.default_rng(0).integers(30, 226, (6, 8, 3), np.uint8)
    return cv2.resize(patches, (320, 240))
