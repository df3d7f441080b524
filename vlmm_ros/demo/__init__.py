"""`make demo`: the whole system at work in real node processes, with its feedback and without."""
