# A forecast for each hand of one HandArray.

std_msgs/Header header    # that of the HandArray
uint64 epoch              # no unit; that of the HandArray. The tracker ignores forecasts of another epoch
Prediction[] predictions  # one for each hand
