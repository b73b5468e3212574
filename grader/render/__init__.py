"""Renderers of the result record. None computes a score."""
