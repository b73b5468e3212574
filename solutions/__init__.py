"""The worked solution of each exercise, with its lesson."""
