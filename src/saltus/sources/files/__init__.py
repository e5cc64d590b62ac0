"""Files, globs and folders as tables."""
