"""Learning a wrapper from labelled pages."""
