"""The errors that users see without a traceback."""


class StsError(ValueError):
    """A wrong call or unusable input. The message names the cause and the remedy."""


class Busy(StsError):
    """Something else is writing to the output. The same call may succeed later."""


class Finished(Exception):
    """The same command has already written this output, from the same inputs."""


class Stopped(RuntimeError):
    """A run was cut short by something other than its input."""


def cannot_continue(table: str, why: str, remedy: str = "") -> StsError:
    add = f"{remedy}. Or add" if remedy else "Add"
    return StsError(
        f"{table} cannot be continued: {why}.\n{add} --overwrite to start again "
        "(time travel keeps the old version), or choose another table."
    )


def worker_killed() -> Stopped:
    return Stopped(
        "a worker was killed, perhaps for want of memory.\n"
        "The same command carries on, and with fewer --cores it needs less."
    )
