"""What is written beside a model: its report and its reels."""
