"""What a page is made of: markup, tokens, visible text and script data."""
