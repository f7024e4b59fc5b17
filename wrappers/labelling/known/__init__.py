"""Labels for fields that a wrapper already knows, found on a page without its rules."""
