"""A counter's file: its format, its older versions, and when it is written."""
