"""Markov models over continuous data. Nothing here knows of hands."""
