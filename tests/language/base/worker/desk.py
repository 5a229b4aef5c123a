"""Only the path is checked."""
