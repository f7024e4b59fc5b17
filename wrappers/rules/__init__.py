"""The rule language: its syntax, its notation, and two ways to run it."""
