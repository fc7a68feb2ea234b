"""What the results of runs, batches and explorations share."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from . import _native
from ._errors import option_error

_MOST_CHARACTERS_SHOWN = 4_000_000


class _Printable(Protocol):
    def text(self) -> str: ...


Native = TypeVar("Native", bound=_Printable)


def check_release(version: str) -> None:
    """A pickle is for the release that wrote it."""
    if version != _native.VERSION:
        raise option_error(f"this was pickled by Horolog {version}, and this is Horolog {_native.VERSION}")


def framed(page: str) -> str | None:
    """A page as a notebook shows it. Its scripts have no way to the notebook. A large one would bloat that for good."""
    if len(page) > _MOST_CHARACTERS_SHOWN:
        return None
    import html

    looks = 'title="Horolog" style="width: 100%; height: 640px; border: 1px solid #8884"'
    return f'<iframe {looks} sandbox="allow-scripts allow-downloads" srcdoc="{html.escape(page)}"></iframe>'


class Result(Generic[Native]):
    """Each part is a cached property, which asks the native result when it is first read. A pickle has them all."""

    def __init__(self, native: Native) -> None:
        self._native = native

    @property
    def _is_live(self) -> bool:
        return hasattr(self, "_native")

    def _live(self, part: str) -> Native:
        if not self._is_live:
            raise option_error(f"a pickle leaves out the {part} of a result")
        return self._native

    @cached_property
    def _text(self) -> str:
        return self._native.text()

    def __repr__(self) -> str:
        return self._text.rstrip()

    def __getstate__(self) -> tuple[str, dict[str, Any]]:
        parts = (name for name in dir(type(self)) if isinstance(getattr(type(self), name), cached_property))
        return _native.VERSION, {name: getattr(self, name) for name in parts}

    def __setstate__(self, state: tuple[str, dict[str, Any]]) -> None:
        check_release(state[0])
        vars(self).update(state[1])
