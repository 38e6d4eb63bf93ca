"""Checks all input, from the forms and the actions alike, and words the answers."""
