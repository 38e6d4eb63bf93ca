"""Tries a counter on past inputs or on other settings, and changes no live counter.

Backtests, previews and fills use this package. The rest of the engine never does.
"""
