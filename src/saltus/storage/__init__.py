"""The versioned file format, described in docs/files.md."""
