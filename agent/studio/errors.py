"""What can go wrong in the studio."""

from wrappers.errors import SkiptoError


class StudioError(SkiptoError):
    """An action cannot be carried out. Nothing was changed."""


class Conflict(StudioError):
    """A file was edited after the studio read it, so saving would undo that edit."""


class Question(StudioError):
    """An action would do more than was asked. It is carried out if it is sent again with `anyway`."""

    def __init__(self, message: str, answer: str) -> None:
        super().__init__(message)
        self.answer = answer
        """The label of the button that goes ahead."""
