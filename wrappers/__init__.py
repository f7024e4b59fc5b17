"""Page text in, nested records out."""
