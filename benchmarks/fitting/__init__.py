"""Fitting the ranker's weights."""
