"""Relearning a wrapper whose site has changed."""
