# `colcon test`, launch tests included, in the official ROS images. This workflow has not been run yet.
name: ROS

on: [push, pull_request]

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=2g # the default has no room for the Fast DDS profile
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/vlmm_ros
      - name: Install dependencies
        env:
          PIP_BREAK_SYSTEM_PACKAGES: "1"
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
          apt-get install -y python3-pip
          # numpy stays the distribution's, which cv_bridge was built against.
          numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
          python3 -m pip install --user rosbags "numpy==$numpy" -r src/vlmm_ros/scripts/requirements/test.txt
      - name: Build
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Test
        run: |
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
