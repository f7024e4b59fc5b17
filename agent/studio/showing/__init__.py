"""Showing a stranger's page without letting it act."""
