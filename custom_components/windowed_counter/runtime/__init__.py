"""What a helper adds to a runner: its events, entities, notices and config entry."""
