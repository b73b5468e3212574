"""Races of the reference library against its peers, at equal accuracy."""
