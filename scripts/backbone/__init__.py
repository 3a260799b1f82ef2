"""The parts of fit_backbone.py."""
