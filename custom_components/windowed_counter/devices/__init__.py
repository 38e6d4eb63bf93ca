"""Connects a fleet to Home Assistant: its registries, its states and its words."""
