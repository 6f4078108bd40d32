"""A device's file becomes a Recording; one module per format."""
