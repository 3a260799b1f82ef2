"""From scored windows to readings: steady state, genre and tempo, events and sections."""
