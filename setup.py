"""The Python package and the `vlmm` command, for pip. ROS builds use CMakeLists.txt."""

from setuptools import find_packages, setup

setup(
    name="vlmm_ros",
    version="0.1.0",
    description="Hand tracking through occlusion, motion forecasts and gestures taught from five examples",
    license="Apache-2.0",
    python_requires=">=3.10",
    # The message definitions travel with the code, so that it can write our bags with no ROS.
    packages=[*find_packages(include=["vlmm_ros*"]), "vlmm_ros.recordings.msg"],
    package_dir={"vlmm_ros.recordings.msg": "msg"},
    package_data={"vlmm_ros.recordings.msg": ["*.msg"], "vlmm_ros.vision": ["*.npz"]},
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "click>=8",
        "lz4",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "PyYAML>=5.4",
        "rosbags>=0.11.9",
        "scipy>=1.8",
        "tqdm>=4.57",
    ],
    entry_points={"console_scripts": ["vlmm = vlmm_ros.cli.main:main"]},
)
