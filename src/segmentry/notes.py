"""Notes are sentences about a run. Most belong on the report's first screen."""


class Detail(str):
    """A note that calls for no action, which the report shows under Method instead."""
