"""The studio: label pages by pointing, and query them, in the browser."""
