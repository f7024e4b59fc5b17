"""Pages out of WARC files."""
