"""Known answers as a user would label them."""

from wrappers.example import MORE


def first_rows(data):
    """Cut each list to three rows. Absent values stay, since they are labels too."""
    if isinstance(data, dict):
        return {name: first_rows(value) for name, value in data.items()}
    if isinstance(data, list):
        return [first_rows(row) for row in data[:3]] + [MORE] * (len(data) > 3)
    return data
