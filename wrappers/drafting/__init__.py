"""Drafting an example from a page that nobody has labelled."""
