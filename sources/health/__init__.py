"""Whether each source still fits its wrapper: in every query, on demand, and its repair."""
