"""A Study becomes Examples: seconds, trials or ratings."""
