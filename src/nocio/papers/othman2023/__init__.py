"""Othman et al. 2023: pain by the second, from the face and the skin, on eleven data sets."""
