"""The root of the exception tree, and the errors of learning and of wrapper files."""


class SkiptoError(Exception):
    """Something failed. The message says what, where, and what to do next."""


class ExampleError(SkiptoError):
    """The examples are malformed, contradict each other, or name a value that is not on the page."""


class WrapperError(SkiptoError):
    """A wrapper file or one of its rules cannot be read."""


class DraftError(SkiptoError):
    """No example can be drafted from a page."""
