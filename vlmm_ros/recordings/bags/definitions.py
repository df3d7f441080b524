"""Message types for rosbags. Those that we read are alike in every distribution, so a bag need not define them."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from vlmm_ros.messages import Message

_BLANKS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}


@cache
def ros2_types() -> Typestore:
    """The standard messages and ours."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    here = Path(__file__).resolve()
    installed, checkout = here.parents[1] / "msg", here.parents[3] / "msg"
    types = {}
    for file in (installed if installed.is_dir() else checkout).glob("*.msg"):
        types.update(get_types_from_msg(file.read_text(encoding="utf-8"), f"vlmm_ros/msg/{file.stem}"))
    store.register(types)
    return store


@cache
def ros1_types() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    for name in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"):
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return store


def build_for_bag(kind: str, /, **fields: Any) -> Message:
    """The `Build` for rosbags, whose own classes have no defaults."""
    name = kind.replace("/", "/msg/")
    return ros2_types().types[name](**{**_defaults(name), **fields})


@cache
def _defaults(name: str) -> dict[str, Any]:
    defaults = {field: _blank(*kind) for field, kind in ros2_types().fielddefs[name][1]}
    return defaults | {"w": 1.0} if name == "geometry_msgs/msg/Quaternion" else defaults


def _blank(node: Nodetype, detail: Any) -> Any:
    if node is Nodetype.BASE:
        return _BLANKS.get(detail[0], 0)
    if node is Nodetype.NAME:
        return ros2_types().types[detail](**_defaults(detail))
    item, length = detail[0], detail[1] if node is Nodetype.ARRAY else 0
    if item[0] is Nodetype.BASE and item[1][0] != "string":
        return np.zeros(length, item[1][0])
    return [_blank(*item)] * length
