"""The worker as a service: what callers reach over HTTP, and the work that follows."""
