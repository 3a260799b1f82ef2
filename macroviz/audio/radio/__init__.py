"""Internet radio: HTTP, Icecast and HLS."""
