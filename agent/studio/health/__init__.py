"""Whether each source still fits its site, and repairs for the user to accept or correct."""
