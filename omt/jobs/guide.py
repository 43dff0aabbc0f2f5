"""What each code means: in a lab's own wording where it has one, and else in ours."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, get_args

from omt.errors import OmtError
from omt.files import read_json, write_json
from omt.guide import CLOSE_CALLS, EXAMPLES, MEANINGS
from omt.messages import Language, Message
from omt.scheme import CODES

_START_OVER = Message("Mend it, or delete it to get the built-in wording back.")


class Passage(NamedTuple):
    text: str
    is_own: bool  # the lab's, and so the same in each language


class Explanation(NamedTuple):
    meaning: Passage
    close_calls: Passage
    example: Passage


def _built_in(code: str, language: Language) -> dict[str, str]:
    calls = (rule.text(language) for pair, rule in CLOSE_CALLS.items() if code in pair)
    texts = MEANINGS[code].text(language), "\n".join(calls), EXAMPLES[code]
    return dict(zip(Explanation._fields, texts, strict=True))


def _read(wording: Path) -> dict[str, dict[str, str]]:
    stored = read_json(wording, fix=_START_OVER).get("codes") if wording.exists() else {}
    if not isinstance(stored, dict) or not all(isinstance(own, dict) for own in stored.values()):
        raise OmtError(
            "{path} holds no wording for the codes.", "{fix}", path=wording, fix=_START_OVER
        )
    return stored


def explanations(wording: Path, language: Language) -> dict[str, Explanation]:
    """For each code. `wording` is the lab's file, which need not exist."""
    stored = _read(wording)

    def explained(code: str) -> Explanation:
        own, ours = stored.get(code, {}), _built_in(code, language)
        return Explanation(*(Passage(own.get(part, ours[part]), part in own) for part in ours))

    return {code: explained(code) for code in CODES}


def reword(wording: Path, code: str, texts: Mapping[str, str]) -> None:
    """`texts` has parts of an Explanation. One that is absent, empty or unchanged stays ours."""
    ours = [_built_in(code, language) for language in get_args(Language)]
    given = {part: "\n".join(texts.get(part, "").strip().splitlines()) for part in ours[0]}
    own = {p: text for p, text in given.items() if text and all(text != o[p] for o in ours)}
    codes = _read(wording) | {code: own}
    write_json(wording, {"codes": {code: own for code, own in codes.items() if own}})


def reset(wording: Path) -> None:
    wording.unlink(missing_ok=True)
