"""Two invented restaurant sites, served on loopback, and the project that queries them."""
