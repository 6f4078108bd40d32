"""Gasmi et al. 2025: trials told apart by 135 features, an ensemble of networks, and a particle swarm."""
