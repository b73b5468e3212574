"""`grade new`: a first exercise or exam in a course folder, to edit from there."""
