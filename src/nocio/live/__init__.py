"""Live sources, the server and its page."""
