"""Types: which one a field has, and the value that each text stands for."""
