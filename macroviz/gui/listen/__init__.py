"""The Listen view: the triangle, its panels and the timeline."""
