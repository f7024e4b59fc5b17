"""Labels for the learner: from pasted values, from a page's structure, or from known fields."""
