"""Errors whose text is meant for the user: one line, no traceback."""


class LivepickError(Exception):
    """Something the user can mend; the message says what."""


class InputError(LivepickError):
    """A file is damaged or unusable. The message names the file and the cause."""


class SetupError(LivepickError):
    """The file may be sound, but a gain, a pixel size or another setting is missing or wrong."""


class NotReadyError(LivepickError):
    """A file may still be being written."""

    frames: int | None = None  # of a movie whose length is all that is in doubt


class RefusedError(LivepickError):
    """The daemon declined a request. `code` is one of those in docs/protocol.md."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class NoAnswerError(LivepickError, TimeoutError):
    """The daemon did not answer in time."""
