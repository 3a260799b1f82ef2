"""The rate and the time grid that everything in the engine shares."""

RATE = 16_000
TOP_HZ = 7200.0  # Codecs and resamplers disagree above this.
HOP_S = 0.1
WINDOW_S = 3.0
HOP = 1600
HOPS_PER_WINDOW = 30
FRAMES_PER_HOP = 10
FRAME_RATE = 100
STEP_S = 0.5  # The steady genre, tempo and character are reconsidered this often.
HOPS_PER_STEP = 5
