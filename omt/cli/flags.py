"""train.py's command line: its own dataclasses, and the flags of TrainingArguments."""

import argparse
import sys
from collections import Counter
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from transformers import HfArgumentParser, TrainingArguments

from omt.cli.repeats import repeated
from omt.errors import OmtError

# The names that omt train has for these fields.
_ALIASES = {
    "--output": "--output_dir",
    "--epochs": "--num_train_epochs",
    "--batch-size": "--per_device_train_batch_size",
    "--batch_size": "--per_device_train_batch_size",
}


def parse_flags(description: str, *groups: Any) -> tuple[list[Any], dict[str, Any]]:
    """An instance of each dataclass, and only those TrainingArguments that were given."""
    kinds: list[Any] = [*groups, TrainingArguments]
    parser = HfArgumentParser(
        kinds,
        description=description,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    actions = parser._option_string_actions
    actions |= {alias: actions[flag] for alias, flag in _ALIASES.items()}
    lists = {action.dest for action in actions.values() if action.nargs == "+"}
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        if action.dest in lists:
            action.__class__ = argparse._ExtendAction
    typed = [word.partition("=")[0] for word in sys.argv[1:]]
    for name, count in Counter(actions[word].dest for word in typed if word in actions).items():
        if count > 1 and name not in lists:
            raise repeated(f"--{name}")
    for word in (word for word in typed if word.startswith("--") and word not in actions):
        close = get_close_matches(word, actions, 3, cutoff=0)
        raise OmtError(
            "The option {unknown!r} is unknown.",
            "The nearest are {names}.",
            unknown=word,
            names=close,
        )
    given = vars(parser.parse_args())
    if "output_dir" not in given:
        raise OmtError("Give the folder for the model with --output.")
    return [
        group(**{each.name: given.pop(each.name) for each in fields(group) if each.name in given})
        for group in groups
    ], given
