"""Features and a fitted model as one object: push samples, get estimates."""
