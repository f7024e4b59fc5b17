"""Choosing among rules that fit the labels, and doubting the choice."""
