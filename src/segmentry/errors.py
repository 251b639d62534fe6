"""The one error that users see."""


class SegmentryError(ValueError):
    """Something is wrong with the input or options.

    The message gives the thing, the value found and the next step.
    """
