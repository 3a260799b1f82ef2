"""Training and choosing models in the window."""
