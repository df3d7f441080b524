# One tracked hand, in the frame of the HandArray that holds it.
# Metres hold for a camera's hands. Hands from a detector keep the detector's unit.

uint8 STATE_SEEN=0       # measured in this frame
uint8 STATE_MERGED=1     # shares its pixels with another hand or the face, so the position is partly forecast
uint8 STATE_PREDICTED=2  # hidden, so the position is forecast

uint8 RANGE_MEASURED=0  # the distance from the camera comes from depth, or from the detector
uint8 RANGE_HELD=1      # depth has a hole here, so the last measured distance is kept
uint8 RANGE_ASSUMED=2   # there is no depth stream, so the hand is put on the plane at plane_depth

uint32 id    # no unit; stays with the hand while it is hidden, and is unique within an epoch
string side  # "left" or "right" of the person, the name that a recording gave the hand, or empty if unknown
uint8 state  # one of STATE_*
uint8 range  # one of RANGE_*

geometry_msgs/Point position    # m
geometry_msgs/Vector3 velocity  # m/s
float64[9] covariance           # m^2; of the position, 3 x 3, row by row
float64 radius                  # m; the hand is this near to the position with 90 % probability

bool in_image  # whether the fields below are set, as they are for a camera's hands and not for a detector's
float64 u      # px; the hand's centre, rightwards from the centre of the image's top left pixel
float64 v      # px; the same, downwards
float64 major  # px; the longer semi-axis of the hand's ellipse
float64 minor  # px; the shorter semi-axis
float64 angle  # rad; of the major axis, from u towards v
