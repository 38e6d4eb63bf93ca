"""Runs a real Home Assistant for the demo, the tests and the screenshots."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
INTEGRATION = ROOT / "custom_components" / "windowed_counter"
