"""What every running counter has, whether it is a helper or part of an automation."""
