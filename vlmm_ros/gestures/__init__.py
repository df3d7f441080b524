"""What is learned from the motion of hands: forecasts and gestures."""
