"""Running folds, the cache and the audit."""
