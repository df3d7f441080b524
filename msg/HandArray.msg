# Every live track at one frame. Sent for each frame, also when there are no hands.

std_msgs/Header header  # the stamp of the image or detections that these came from, and the frame of the positions
uint64 epoch            # no unit; renewed when the tracker resets or restarts. Ids mean nothing across epochs
Hand[] hands            # seen and hidden ones alike

# m; how far the turning of a camera with no known pose has shifted all positions so far, and 0 otherwise.
# position - drift holds still while such a camera pans past a still hand.
geometry_msgs/Vector3 drift
