"""Results become HTML."""
