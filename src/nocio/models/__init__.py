"""Learners, the training loop, fusion and swarm selection."""
