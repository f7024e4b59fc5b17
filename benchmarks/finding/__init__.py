"""Finding known fields without rules: after a redesign, and on other sites."""
