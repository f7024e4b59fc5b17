"""What can go wrong in the studio."""

from wrappers.errors import SkiptoError


class StudioError(SkiptoError):
    """An action cannot be carried out. Nothing was changed."""


class Conflict(StudioError):
    """A file was edited after the studio read it, so saving would undo that edit."""
