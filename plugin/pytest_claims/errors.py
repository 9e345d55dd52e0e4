"""The errors that users are meant to read."""


class ClaimsError(Exception):
    """Bad input. The message names the cause, the place and the remedy, and needs no traceback."""


class Untested(ClaimsError):
    """A claim cannot be rerun under a changed choice. The message says why not."""


class Unavailable(ClaimsError):
    """What a claim needs to measure anything, such as its model, cannot be had now."""
