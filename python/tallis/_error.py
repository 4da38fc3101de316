"""The exception of every refusal."""

# In the order of tallis_status.
_STATUSES = ("ok", "invalid", "unknown_event", "unavailable", "forbidden", "conflict", "incomplete",
             "running", "not_running", "no_memory", "system", "no_job")


class Error(Exception):
    """Its text names the cause and the fix, and `status` the kind, such as "incomplete"."""

    __module__ = "tallis"

    def __init__(self, message: str, status: str = "invalid") -> None:
        super().__init__(message)
        self.status = status


def from_status(status: int, message: str) -> Error:
    return Error(message, _STATUSES[status])
