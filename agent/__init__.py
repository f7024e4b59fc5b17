"""The mediator, and the ways to reach it: Python, the command line and the studio."""
