"""Adds the demo's phone."""

from .entity import async_setup_entry

__all__ = ["async_setup_entry"]
