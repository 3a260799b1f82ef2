"""From samples to the named features of each 3 s window."""
