"""The Library view, and the lists that it shares with the Listen view."""
