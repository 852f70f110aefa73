"""The one error that means "your input", as opposed to a fault in holodepth."""


class InputError(ValueError):
    """A file, option or array cannot be used. The message is one line that names the cause."""
