"""The environment variables that set up DDS for our processes."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ament_index_python.packages import get_package_share_path

DEMO_DOMAIN = 69
"""Far from the low numbers that people give their robots."""

# Fast DDS 2, up to Jazzy, reads the first name, and Fast DDS 3 the second.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
TRANSPORT_VARIABLES = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
PEER_VARIABLES = ("CYCLONEDDS_URI", "ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS")  # each may name another host
# Fast DDS reads these from the working directory without being told.
PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
SHARED_MEMORY = Path("/dev/shm")
ROOM = 512 * 2**20
"""Bytes of it that must be free. With the profile a process takes 64 MiB, which is all that Docker gives by default."""


def image_profile(environment: Mapping[str, str]) -> dict[str, str]:
    """Variables that select our Fast DDS profile, which carries images. Empty if the user has one or it won't fit."""
    if any(map(environment.get, TRANSPORT_VARIABLES)):
        return {}
    if any(Path(name).exists() for name in PROFILE_FILES):
        return {}
    if SHARED_MEMORY.is_dir() and shutil.disk_usage(SHARED_MEMORY).free < ROOM:
        return {}
    name = "fastdds_localhost.xml" if environment.get("ROS_LOCALHOST_ONLY") == "1" else "fastdds.xml"
    return dict.fromkeys(PROFILE_VARIABLES, str(get_package_share_path("vlmm_ros") / "config" / name))


def private_environment(domain: int) -> dict[str, str]:
    """This process's environment, changed so that nodes run in it reach only this host and ROS domain `domain`."""
    outward = {*TRANSPORT_VARIABLES, *PEER_VARIABLES, "ROS_LOCALHOST_ONLY"}
    environment = {name: value for name, value in os.environ.items() if name not in outward}
    environment |= {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment | image_profile(environment)
