"""Sessions: the file format, its steps, and playing them against the engine."""
