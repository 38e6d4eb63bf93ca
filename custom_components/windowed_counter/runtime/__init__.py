"""One running counter: its clock, its events, its display and its repairs."""
