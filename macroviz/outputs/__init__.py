"""Where readings go: the journal, exports and OSC."""
