"""The exceptions whose messages are written for users."""


class InputError(Exception):
    """An input file or setting is invalid. The message gives the position and the remedy."""


class InsufficientDataError(InputError):
    """The inputs are valid but too few for an analysis. The message names no participant.

    The workflow skips the analysis and stores the message under the summary key `obstacle`.
    """
