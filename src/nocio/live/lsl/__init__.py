"""Lab Streaming Layer: streams in, and streams out."""
