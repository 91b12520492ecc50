"""How a higher app plugs into a lower one, which may not import it.

An installed app says all that it adds in its `plugins.py`, which may have any of these:

- `plug_in()`, for extension points, search and events. The web process and the worker call it.
- `plug_into_admin()`, for `portal.admin.registry`. Only the web process calls it. It imports the admin's modules in its
  body, since the worker runs without the admin.
- `API_ROUTES`, the name of a module whose `urlpatterns` are served under /api/v1/.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Generic, ParamSpec, TypeVar

from django.apps import apps
from django.utils.module_loading import module_has_submodule

P = ParamSpec("P")
R = TypeVar("R")


class ExtensionPoint(Generic[P, R]):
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


def declared(name: str) -> list[Any]:
    """What each app's `plugins.py` has under this name, in the order of INSTALLED_APPS."""
    having = [app for app in apps.get_app_configs() if module_has_submodule(app.module, "plugins")]
    modules = [import_module(f"{app.name}.plugins") for app in having]
    return [getattr(module, name) for module in modules if hasattr(module, name)]
