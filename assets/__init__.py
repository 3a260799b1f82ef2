"""The demo mix and the icon."""
