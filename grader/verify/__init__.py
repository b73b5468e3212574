"""`grade verify`: a quick proof of each exercise, and a long measurement of its rates."""
