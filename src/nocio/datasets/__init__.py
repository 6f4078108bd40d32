"""A folder of recordings becomes a Study; one module per layout."""
