"""The parts of the Listen view that draw."""
