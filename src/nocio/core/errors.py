"""The one error type."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class NocioError(Exception):
    """Bad input or usage. The message names the cause and, where there is one, the fix."""


def unknown(what: str, value: object, choices: Iterable[object]) -> NocioError:
    """The error for a value that is none of the valid choices."""
    return NocioError(f"Unknown {what} {value!r}. Choose from: {', '.join(map(str, choices))}.")


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra holds it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise NocioError(
            f"This needs {module}, which comes with the extra '{extra}' ({error}). "
            f'In nocio\'s folder, run: pip install ".[{extra}]"'
        ) from error
