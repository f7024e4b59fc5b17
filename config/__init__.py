"""The demo's registration and examples."""
