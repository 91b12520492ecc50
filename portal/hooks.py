"""How a lower app calls a higher one that it may not import. Higher apps register in `AppConfig.ready`."""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Hook(Generic[P, R]):
    """Decorates a function that only states the signature. Calling it calls all that registered, in order.

    They run inside the caller's transaction, so a refusal from one undoes the whole change.
    """

    def __init__(self, signature: Callable[P, R]) -> None:
        self.__doc__ = signature.__doc__
        self._registered: list[Callable[P, R]] = []

    def register(self, function: Callable[P, R]) -> None:
        if function not in self._registered:
            self._registered.append(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        return [function(*args, **kwargs) for function in self._registered]
