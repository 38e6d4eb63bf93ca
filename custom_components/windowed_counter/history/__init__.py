"""What a counter makes of the recorder's rows."""
