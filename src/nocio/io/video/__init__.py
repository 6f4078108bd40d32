"""Face signals from a video or a camera."""
