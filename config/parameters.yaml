# Every parameter, at its default. Copy this file to change them: scripts/write_parameters.py writes it.

# Finds and labels hands in images, or labels a detector's positions.
/**/hand_tracker:
  ros__parameters:
    # Seconds that a hidden hand keeps its id (0 to 3600).
    lifetime: 1.5
    # Seconds up to which it keeps it for longer, while its forecast stays sharp (0 to 3600).
    max_lifetime: 3.0
    # Radii from a track, beyond one large hand movement, at which a hand is someone else's (0 to 1000).
    gate: 2.0
    # Most hands reported from a camera: two for each person (1 to 16).
    max_hands: 2
    # The image is flipped left to right, as in a selfie view.
    mirrored: false
    # Metres from the camera at which hands lie if there is no depth (0.05 to 20).
    plane_depth: 1.5
    # A file from `vlmm calibrate`. Empty for the table that ships.
    skin_model: ""
    # tf frame in which to report, for a camera that moves. Empty: the camera's own.
    fixed_frame: ""
    # Of the image and depth subscriptions. auto follows the camera; best_effort suits a wireless link (auto,
    # best_effort).
    reliability: "auto"

# Forecasts every hand, and recognises one-handed gestures.
/**/gesture_recognizer:
  ros__parameters:
    # File written by `vlmm train`. Empty: no gesture is recognised.
    model: ""
    # Seconds ahead that each forecast covers (0.1 to 3).
    horizon: 1.0
    # Seconds of each hand's own past that are kept to forecast from (10 to 600).
    memory: 60.0
    # Least confidence at which a gesture is announced. Raise it for fewer false events (0 to 1).
    min_confidence: 0.5

# Recognises two-handed gestures.
/**/two_hand_classifier:
  ros__parameters:
    # File written by `vlmm train`. Empty: no gesture is recognised.
    model: ""
    # Least confidence at which a gesture is announced. Raise it for fewer false events (0 to 1).
    min_confidence: 0.5

# Records repetitions of a gesture.
/**/gesture_teacher:
  ros__parameters:
    # Name of the gesture being shown. Empty: nothing is recorded.
    label: ""
    # CSV file to which each repetition is added.
    output: "examples.csv"
    # Exit once this many of one label are recorded. 0: go on until Ctrl-C (0 to 1000).
    repetitions: 0

# Draws hands, forecasts and gestures as rviz markers.
/**/track_visualizer:
  ros__parameters:
    # Seconds of each hand's past that are drawn (0 to 60).
    trail: 2.0
    # Width at which a hand is drawn, in the unit of its position (1e-06 to 1e+06).
    size: 0.08

# Publishes a recording or a webcam as a camera driver would.
/**/player:
  ros__parameters:
    # A video, a bag or a camera index. Empty: the synthetic scene.
    source: ""
    # Start again at the end, where the player otherwise exits.
    loop: false
    # Speed of playing; 1 is real time. The stamps stay as recorded (0.01 to 1000).
    rate: 1.0
    # The first frame waits for this many subscribers (0 to 100).
    subscribers: 1
    # The first frame also waits for these vlmm_ros nodes, separated by spaces.
    wait_for: ""
    # Each frame waits for the hands and predictions of the last, so none is dropped.
    lockstep: false
    # The colour topic to read from a bag. Empty: the only one.
    image_topic: ""
    # The depth topic to read from a bag. Empty: the only one.
    depth_topic: ""
