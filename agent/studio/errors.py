"""What can go wrong in the studio."""

from wrappers.errors import SkiptoError

Agreed = tuple[str, ...]
"""The answers that the user has given to an action's questions."""


class StudioError(SkiptoError):
    """An action cannot be carried out. Nothing was changed."""


class Conflict(StudioError):
    """A file was edited after the studio read it, so saving would undo that edit."""


class Question(StudioError):
    """An action would do more than was asked. To carry it out, send it again with the answer `agreed`."""

    def __init__(self, message: str, answer: str) -> None:
        super().__init__(message)
        self.answer = answer
        """The label of the button that goes ahead."""


def ask(agreed: Agreed, message: str, answer: str) -> None:
    """Go on only if the user has given this answer. Agreeing to one thing is not agreeing to the next."""
    if answer not in agreed:
        raise Question(message, answer)
