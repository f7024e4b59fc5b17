"""What was added, changed and removed since the last read, for any table or view."""
