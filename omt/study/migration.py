"""Read what a study of format 1 holds in words. The file is not changed by being opened."""

from typing import Any

from omt.messages import Message, verbatim
from omt.messages.caveats import description_from, kinds_named_in


def stored_note(note: str | dict[str, Any]) -> Message:
    return verbatim(note) if isinstance(note, str) else Message.restored(note)


def stored_run(run: dict[str, Any]) -> dict[str, Any]:
    """A run's description, as format 2 has it."""
    if not isinstance(words := run["training_data"], str):
        return run
    return {name: value for name, value in run.items() if name != "note"} | {
        "training_data": description_from(words).stored(),
        "kinds": kinds_named_in(words),
        "favours_rare": bool(run["note"]),
    }
