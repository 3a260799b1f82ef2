"""A whole collection, analysed once and kept in the store. `api.Library` is the way in."""
