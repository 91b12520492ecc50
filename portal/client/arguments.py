"""Tells free text that starts with a dash, such as "- tests pass" or "-5", from an option."""

import re

import click

HINT = "If that is text, put `--` before it, after all the options."

_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)


def with_text_last(args: list[str], params: list[click.Parameter]) -> list[str]:
    """The same arguments. If such a text is among them, all but the options move behind a `--`."""
    valued = {name: one for one in params if isinstance(one, click.Option) and not one.is_flag for name in one.opts}
    options: list[str] = []
    words: list[str] = []
    needs_value = may_have_value = False  # `--wait` may have one, and need not.
    for place, arg in enumerate(args):
        is_option = _OPTION.fullmatch(arg) or has_joined_value(arg, params)
        if needs_value or (may_have_value and not is_option and arg != "--"):
            options.append(arg)
            needs_value = may_have_value = False
        elif arg == "--":
            words += args[place + 1 :]
            break
        else:
            (options if is_option else words).append(arg)
            may_have_value = arg in valued
            needs_value = may_have_value and valued[arg].to_info_dict()["flag_value"] is None
    if not any(word.startswith("-") for word in words):
        return args
    # An option that lacks its value would take the `--` for it.
    return options if needs_value else [*options, "--", *words]


def has_joined_value(arg: str, params: list[click.Parameter]) -> bool:
    """As in `-s"Two words"`."""
    takes_one = any(isinstance(one, click.Option) and not one.is_flag and arg[:2] in one.opts for one in params)
    return takes_one and bool(arg[2:3].strip())
