"""Notice answers that are clearly not German, or not in any language that a model has learnt.

The identifier takes most of a second and 100 MB to load, and longer for an answer than all other
work around the model. So it is asked only about answers that do not look German at a glance.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

GERMAN = "de"
LANGUAGES = ("de", "en", "fr", "es", "it", "pt", "nl", "pl", "tr", "ru", "uk", "ar", "zh")
_FEWEST_LETTERS = 12  # shorter fragments cannot be told apart
_DOUBT = 0.03  # a language that is less probable is ruled out
_ANSWERS_TO_LEARN, _SHARES_TO_LEARN = 100, (0.02, 0.2)
_LONGEST = 1000  # characters

# Common in German, and rare in the other languages. "die", "er", "was" and "will" are not.
_GERMAN_WORDS = frozenset(
    """sie sich ich wir ihr ihre ihren ihrem ihrer ihm ihn ihnen sein seine seinen seinem seiner
    ein eine einen einem einer kein keine keiner der das dass dem diese und oder aber weil wenn ob
    denn doch auch noch schon nur sehr mehr nicht nichts nix etwas ist isch sind wird werden haben
    kann muss soll darf wollen macht machen geht kommt gibt hilft fühlt fühlen möchte für über
    mit auf aus zu zum zur bei beim nach vor von vom im ins durch gegen ohne unter zusammen jetzt
    immer wieder endlich einfach gerade heute ganz viel gut allein alleine jemand zwei beide
    frau mann freund freundin arbeit froh stolz traurig zufrieden glücklich""".split()  # noqa: SIM905
)
_GERMAN_SPELLING = re.compile(r"[äöüß]|(?:lich|keit|heit|[^o]ung|iert)\b")
# Anything but German letters, punctuation, symbols and emoji.
_FOREIGN_LETTER = re.compile(r"[^\x00-\xbfäöüß\u2000-\u2bff\ufe0f\U0001f000-\U0001faff]")
_WORDS_FOR_ONE_GERMAN = 7


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(LANGUAGES)
    return identifier


def _looks_german(text: str) -> bool:
    if _FOREIGN_LETTER.search(text):
        return False
    words = text.replace(",", " ").replace(".", " ").split()
    lacking = len(words) / _WORDS_FOR_ONE_GERMAN - sum(map(_GERMAN_WORDS.__contains__, words))
    return lacking <= 0 or lacking <= len(_GERMAN_SPELLING.findall(text))


def _foreign_odds(text: str) -> dict[str, float]:
    """Each language's probability, the highest first. Empty if the text may be German."""
    text = text[:_LONGEST].lower()
    if _looks_german(text):
        return {}
    words = " ".join(re.findall(r"[^\W\d_]+", text))
    if len(words) < _FEWEST_LETTERS:
        return {}
    odds = dict(_identifier().rank(words))
    return odds if odds[GERMAN] < _DOUBT else {}


def language_flag(text: str, learnt: Collection[str] = (GERMAN,)) -> str:
    """Nothing for German, "other_language" for another that was `learnt`, else "not_german"."""
    if not (odds := _foreign_odds(text)):
        return ""
    is_learnt = sum(odds.get(language, 0) for language in learnt) >= _DOUBT
    return "other_language" if is_learnt else "not_german"


def languages_of(texts: Sequence[str]) -> set[str]:
    """German, and every language of which there are enough training answers."""
    counts = Counter(next(iter(_foreign_odds(text)), GERMAN) for text in texts)
    fewest, most = (share * len(texts) for share in _SHARES_TO_LEARN)
    enough = min(max(_ANSWERS_TO_LEARN, fewest), most)
    return {GERMAN, *(language for language, count in counts.items() if count >= enough)}
