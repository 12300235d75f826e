"""Reads the type of a factory's parameter from its annotation."""

import annotationlib
import inspect
import numbers
import typing
from collections.abc import Callable
from typing import Any

from pyela.study.design.function_loader import get_wrapped_function

_UNINFORMATIVE_ANNOTATIONS = (inspect.Parameter.empty, Any, object, None, type(None))


def resolve_annotation(function: Callable[..., object], annotation: Any) -> list[Any]:
    """Return the alternatives that ``annotation`` allows, without None.

    Aliases, unions, ``Annotated``, ``NewType`` and strings are expanded. An alternative is ``int``
    or ``float`` for any numeric type, a string for a ``Literal`` string, and otherwise the
    annotation itself. The list is empty if there is no annotation, or it is ``Any`` or ``object``.
    """
    if any(annotation is value for value in _UNINFORMATIVE_ANNOTATIONS):
        return []
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return [value if isinstance(value, str) else type(value) for value in arguments]
    if origin is typing.Union:
        return [item for member in arguments for item in resolve_annotation(function, member)]
    try:
        target = _expand_annotation(function, annotation)
    except NameError, AttributeError, ImportError, SyntaxError:
        return [annotationlib.ForwardRef("undefined")]
    if target is not annotation:
        return resolve_annotation(function, target)
    if isinstance(target, type) and target is not bool and issubclass(target, numbers.Number):
        return [int if issubclass(target, numbers.Integral) else float]
    return [target]


def _expand_annotation(function: Callable[..., object], annotation: Any) -> Any:
    """Expand one level of an alias, a wrapper or a string; return any other type unchanged."""
    if isinstance(annotation, str):
        target = inspect.unwrap(getattr(get_wrapped_function(function), "func", function))
        namespace = getattr(target, "__globals__", {})
        return annotationlib.ForwardRef(annotation).evaluate(globals=namespace)
    if isinstance(annotation, annotationlib.ForwardRef):
        return annotation.evaluate()
    if isinstance(annotation, typing.TypeAliasType):
        return annotation.__value__
    if isinstance(annotation, typing.NewType):
        return annotation.__supertype__
    if typing.get_origin(annotation) is typing.Annotated:
        return typing.get_args(annotation)[0]
    return annotation
