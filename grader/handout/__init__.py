"""`grade handout`: the student edition, a wheel with no answers in it."""
