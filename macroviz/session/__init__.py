"""Following a source from start to end: its worker, its history and its sinks. Knows no Qt."""
