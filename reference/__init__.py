"""Statistical methods for physics, one module per method.

Every function checks its input, and takes its random generator as an argument. A module is loaded
only when you import it, as in `from reference import kde`.
"""
