"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A file, message or setting cannot be used. The text is one line that names the cause and any remedy."""
