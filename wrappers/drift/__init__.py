"""Noticing that a site has changed under its wrapper, and repairing the wrapper."""
