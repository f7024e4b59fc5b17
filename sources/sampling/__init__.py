"""A few pages that stand for a source: to check, repair or learn it, or for the columns of its JSON."""
