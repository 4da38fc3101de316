"""The words for a set's options, and their numbers in the C interface."""
from typing import Literal, get_args

from . import _native
from ._error import Error

# Each in the order of its enumeration in tallis.h.
Scope = Literal["thread", "descendants", "process"]
Method = Literal["auto", "hardware", "exact"]
Domain = Literal["user", "kernel", "both"]
Origin = Literal["exact", "measured", "scaled", "modelled"]

SCOPES: tuple[Scope, ...] = get_args(Scope)
METHODS: tuple[Method, ...] = get_args(Method)
DOMAINS: tuple[Domain, ...] = get_args(Domain)
ORIGINS: tuple[Origin, ...] = get_args(Origin)

_FROM_ENVIRONMENT = -1


def _position(option: str, word: str, words: tuple[str, ...]) -> int:
    if word not in words:
        raise Error(f"{option} is {word!r}. Fix: give one of {', '.join(map(repr, words))}.")
    return words.index(word)


def configure(native: _native.Set, scope: Scope, method: Method | None, model: bool | None,
              domain: Domain = "user", multiplex: bool = False) -> None:
    native._configure(_position("scope", scope, SCOPES),
                      _FROM_ENVIRONMENT if method is None else _position("method", method, METHODS),
                      _position("domain", domain, DOMAINS) + 1,
                      multiplex,
                      _FROM_ENVIRONMENT if model is None else bool(model))
