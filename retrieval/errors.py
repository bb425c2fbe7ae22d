"""Errors that a user can act on. Each carries a whole sentence to show them."""


class TexsiteError(Exception):
    """The root of all domain errors."""

    status = 400
    """How HTTP says it."""


class UnreadableFileError(TexsiteError):
    """A file is damaged, of a kind that we do not read, or past a limit."""


class InvalidRequestError(TexsiteError):
    """A request names something that does not exist, or asks for what cannot be done."""


class MethodUnavailableError(TexsiteError):
    """A method cannot run on this machine until something is installed or downloaded."""


class NotAllowedError(TexsiteError):
    """A person can see something, but their role does not let them do this with it."""

    status = 403


class NotFoundError(TexsiteError):
    """What a request names has been deleted, or never existed."""

    status = 404


class ConflictError(TexsiteError):
    """A change was made to an older version of something."""

    status = 409


class NotReadyError(TexsiteError):
    """Something derived is being made, or made again. A task that meets this waits for it."""

    status = 409


class TooManyTriesError(TexsiteError):
    """Too many wrong passwords have been tried."""

    status = 429


class FolderUnavailableError(TexsiteError):
    """A linked folder cannot be reached for now. That says nothing against its files."""


class DiskFullError(TexsiteError):
    """The server could not store something. Asking again may work once there is room."""

    status = 507
