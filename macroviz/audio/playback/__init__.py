"""Playing sound aloud, and pacing sources that are decoded ahead."""
