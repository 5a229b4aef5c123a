"""The test destination."""
