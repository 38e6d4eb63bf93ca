"""Knows which of a home's devices are away, silent or in trouble.

Like the engine, this package is free of Home Assistant, I/O and clocks. It takes plain
data, and the time in milliseconds. So live watching, the first day and the preview all
run this one code, and differ only in where the data comes from. Start at `fleet.py`.
"""
