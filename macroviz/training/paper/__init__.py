"""The paper's two genetic searches."""
