"""The package's one exception."""


class Error(RuntimeError):
    """A compilation or a launch failed, or a front end cannot be served. `str()` gives the whole report."""

    __module__ = "warplow"

    message: str
    """The cause, without the place. Its wording may change."""
    kind: str
    """Whose fault it is: "options", "module", "launch", "front end" or "internal". More may be added."""
    file: str | None
    """For a fault in a module: its path, or a name such as `<module 0>`."""
    line: int | None
    """For a fault in text, from 1."""
    column: int | None
    """For a fault in text, from 1, in characters."""

    def __init__(
        self,
        message: str,
        kind: str = "internal",
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        _report: str | None = None,
    ) -> None:
        # A pickled copy is made from the report alone, and then given the attributes.
        super().__init__(_report or message)
        self.message, self.kind, self.file, self.line, self.column = message, kind, file, line, column
