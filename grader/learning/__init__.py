"""A student's loop: progress, hints, watching, debugging, notebooks and handing in."""
