"""What we raise on purpose. The command line prints these in one line, and others in full."""


class StarDoomError(Exception):
    """The base of every refusal and foreseen failure. Each is also one of Python's own errors.

    Example:
        >>> import gymnasium as gym
        >>> try:
        ...     gym.make("StarDoom-Level1-v0", skill=9)
        ... except StarDoomError as error:
        ...     print(isinstance(error, ValueError))
        True
    """


class InputError(StarDoomError, ValueError):
    """An argument, a setting or a file's content cannot be used."""


class UsageError(StarDoomError, TypeError):
    """A thing of the wrong kind was given, such as an env that a wrapper cannot wrap."""


class RunError(StarDoomError, RuntimeError):
    """Work that had begun cannot go on."""


class MissingModuleError(StarDoomError, ModuleNotFoundError):
    """An extra is not installed, or a user's module is not found."""


class NotFiniteError(InputError):
    """A network's output, loss or gradient is NaN or infinite."""
