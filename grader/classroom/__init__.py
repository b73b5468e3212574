"""Grading a whole class: from what an instructor downloaded to grades and feedback."""
