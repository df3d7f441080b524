"""A seeded synthetic scene with ground truth, for tests and the demo."""
