"""The stubs, generated from `solutions/` by `grade verify --write-stubs`."""
