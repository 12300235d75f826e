"""Support for a user's exception that rejects assignments, as a frozen dataclass does."""


def unfreeze_exception[E: BaseException](error: E) -> E:
    """Return ``error``, which from now on accepts a traceback, a context and notes.

    ``contextlib`` and ``add_note`` assign these, and their own error would mask ``error``. A frozen
    exception becomes an instance of a subclass with the same name, whose fields stay frozen.
    """
    try:
        error.__traceback__ = error.__traceback__
    except Exception:
        object.__setattr__(error, "__class__", _create_unfrozen_class(type(error)))
    return error


def _create_unfrozen_class(base: type) -> type:
    def set_attribute(error: BaseException, name: str, value: object) -> None:
        owner = BaseException if name.startswith("__") else base
        owner.__setattr__(error, name, value)  # type: ignore[call-arg,arg-type]

    names = {"__module__": base.__module__, "__qualname__": base.__qualname__}
    return type(base.__name__, (base,), {"__setattr__": set_attribute, "__slots__": (), **names})
