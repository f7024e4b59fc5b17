"""What the studio keeps, and how it reads and writes the project's files."""
