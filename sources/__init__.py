"""Registered sites and files in, Arrow tables out."""
