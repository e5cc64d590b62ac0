"""Densities of streams: the sequential kernel estimator, and the adaptive one with atoms."""
