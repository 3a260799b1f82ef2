"""Sound in and out: files, devices, radio and playback. Knows nothing of the engine."""
