"""The counting rules, free of Home Assistant, I/O and clocks.

Every time and duration in this package is a whole number of milliseconds.
"""
