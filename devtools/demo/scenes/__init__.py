"""Each module here has a `play(stage)`. They are played in the order of their names."""

import pkgutil
from importlib import import_module

from devtools.demo.stage import Stage


def play_all(stage: Stage) -> None:
    for scene in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{scene.name}").play(stage)
