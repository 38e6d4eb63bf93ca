"""Turns the recorder's rows into inputs for a counter, and tries counters on them.

Start at `fetch.py`, which returns a `Past`. For entities it reads every row
(`entities.py`). Devices have too many, so for them it reads only an outline
(`outline.py`). A past is then used for a backtest (`backtest.py`), to fill a counter's
gap (`gap.py`), or to tell whether a counter will be on at once (`forecast.py`).
"""
