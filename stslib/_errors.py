"""The errors that users see without a traceback."""


class StsError(ValueError):
    """A wrong call or unusable input. The message names the cause and the remedy."""


class Busy(StsError):
    """Something else is writing to the output. The same call may succeed later."""


class Finished(Exception):
    """The same command has already written this output, from the same inputs."""


class Stopped(RuntimeError):
    """A run was cut short by something other than its input."""
