"""Pages that are built by JavaScript, loaded in Chromium."""
