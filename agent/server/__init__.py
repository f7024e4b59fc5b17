"""Servers that let other programs query the sources. Their clients are strangers."""
