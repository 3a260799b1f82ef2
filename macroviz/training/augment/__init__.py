"""Altered and synthetic sound to learn from."""
