"""The part of Cython's pure-Python mode that the kernels use. Cython ships no types for it."""

from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")

compiled: bool

class _Directive:
    def __call__(self, decorated: _T, /) -> _T: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *details: object) -> None: ...

ccall: _Directive
cclass: _Directive
cfunc: _Directive
final: _Directive
gil: _Directive
inline: _Directive
nogil: _Directive

def exceptval(value: float = ..., *, check: bool = ...) -> _Directive: ...
def cast(kind: Callable[..., _T], value: Any) -> _T: ...
def declare(kind: Callable[..., _T], value: Any = ..., *, visibility: str = ...) -> _T: ...
def address(value: object) -> object: ...
