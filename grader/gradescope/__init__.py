"""An autograder for Gradescope: building its zip, and what runs inside it."""
