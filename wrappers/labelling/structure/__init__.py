"""Labels guessed from the structure of a page that nobody has labelled."""
