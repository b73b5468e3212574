"""One file per exercise: its seeded data, checks, hints and explanations of mistakes."""
