"""Refuse an option that is given twice. Left alone, the parser would keep the last value."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from omt.errors import OmtError


def repeated(option: str) -> OmtError:
    return OmtError(
        "{option} is given more than once, and takes one value.", "Give it once.", option=option
    )


class OnceCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not option.multiple and not is_switch:
                raise repeated(option.opts[0])
        return super().parse_args(ctx, args)
