# shellcheck shell=bash
# `source scripts/env.sh`, after `make build`, gives a shell that finds ROS, the built package and `vlmm`.

vlmm_venv="$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")/.." && pwd)/.venv${ROS_DISTRO:+-$ROS_DISTRO}"
if [ ! -f "$vlmm_venv/colcon/install/vlmm_ros/share/vlmm_ros/package.sh" ]; then
    echo "vlmm_ros is not built yet${ROS_DISTRO:+ for $ROS_DISTRO}: run 'make build' first." >&2
    unset vlmm_venv
    return 1
fi

source "$vlmm_venv/bin/activate"
if [ -z "${ROS_DISTRO:-}" ]; then
    export AMENT_PREFIX_PATH="$vlmm_venv" CMAKE_PREFIX_PATH="$vlmm_venv"
    # The wheels are for the demo and the tests, which must not reach a robot.
    export ROS_AUTOMATIC_DISCOVERY_RANGE="${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}"
fi
source "$vlmm_venv/colcon/install/vlmm_ros/share/vlmm_ros/package.sh"
unset vlmm_venv
