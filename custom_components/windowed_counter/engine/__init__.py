"""The counting rules, free of Home Assistant, I/O and clocks. Start at `counter.py`.

Every time and duration in this package is a whole number of milliseconds.
"""
