"""Grades exercises in statistical methods. `grader.checks` is the API for writing them."""
