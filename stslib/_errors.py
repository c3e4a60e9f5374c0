"""The errors that users see without a traceback."""


class StsError(ValueError):
    """A wrong call or unusable input. The message names the cause and the remedy."""


class Stopped(RuntimeError):
    """A run was cut short by something other than its input."""
