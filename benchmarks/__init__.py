"""Timings and measured rates. Tests hold no timings."""
