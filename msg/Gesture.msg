# One performance of a gesture or, on gesture_candidates, the leading one that is still under way.

std_msgs/Header header         # that of the HandArray at which the gesture was announced
uint64 epoch                   # no unit; that of the HandArray, within which the ids hold
string label                   # the name under which the gesture was taught
float64 confidence             # probability, 0 to 1, that this gesture was performed
float64 progress               # fraction, 0 to 1, of the gesture done so far; 1 for a confirmed gesture
builtin_interfaces/Time start  # stamp of the gesture's first frame
builtin_interfaces/Time end    # stamp of its last frame so far
uint32[] ids                   # no unit; the ids of the one or two hands that performed it
