"""Audio files, folders and playlists."""
