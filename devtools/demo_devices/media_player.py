"""Adds the demo's TV."""

from .entity import async_setup_entry

__all__ = ["async_setup_entry"]
