"""What a counter costs, beside the recipes that Home Assistant has built in."""
