"""The commands of the Listen view, and the questions that they ask."""
