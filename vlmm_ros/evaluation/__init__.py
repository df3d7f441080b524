"""Metrics, reports and the experiments of the two papers."""
