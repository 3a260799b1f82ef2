"""Input devices and system audio."""
