"""Known mistakes, each stored as a small edit of the solution."""
