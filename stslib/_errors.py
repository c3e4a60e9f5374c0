"""The one error that users see without a traceback."""


class StsError(ValueError):
    """A wrong call or unusable input. The message names the cause and the remedy."""
