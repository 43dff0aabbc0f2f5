"""Words, their classes, and which word pieces belong to them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omt.inference.model.tokenization import encode
from omt.inference.transformer import TransformerCoder

_WORD = re.compile(r"\w+|[^\w\s]")
_NEGATION = re.compile(
    r"nichts?|nix|nie(mals)?|niemand(e[mn])?|nirgend\w*|nein|weder|kein(e[mnrs]?)?"
)
_DECLINED = re.compile(
    r"(ein|mein|dein|sein|ihr|unser|eur|dies|jen|jed|welch|all|solch|manch)(e[mnrs]?)?"
)
_FUNCTION_WORDS = frozenset(
    """der die das den dem des dessen deren denen ich du er sie es wir mich dich sich uns euch mir
    dir ihm ihn ihnen euer man wer wen wem was etwas jemand jemanden jemandem selbst selber einander
    ab an am ans auf aufs aus außer bei beim bis durch für fürs gegen gegenüber hinter in im ins mit
    nach neben ohne seit trotz über um ums unter von vom vor während wegen zu zum zur zwischen
    und oder aber denn doch sondern als bevor da damit dass daß falls indem nachdem ob obwohl sobald
    sodass solange weil wenn wie wo warum wann also auch dann dabei dadurch dafür daran darauf darin
    darüber darum davon dazu deshalb deswegen trotzdem eben halt ja mal noch nur schon so sehr sonst
    hier dort nun jetzt bin bist ist sind seid war waren wäre wären sei gewesen habe hab hast hat
    haben habt hatte hatten hätte hätten werde wirst wird werden wurde wurden würde würden worden
    kann kannst können konnte könnte könnten muss muß musst müssen musste müsste will willst wollen
    wollte soll sollen sollte darf dürfen durfte mag möchte möchten""".split()  # noqa: SIM905
)


def split_words(text: str) -> list[str]:
    """Words and punctuation marks."""
    return _WORD.findall(text)


def word_class(word: str) -> str:
    word = word.lower()
    if not word[0].isalnum():
        return "punctuation"
    if _NEGATION.fullmatch(word):
        return "negation"
    return "function" if word in _FUNCTION_WORDS or _DECLINED.fullmatch(word) else "content"


@dataclass(frozen=True)
class Pieces:
    """One answer as the model reads it. Only `ids` has the two special tokens around it."""

    ids: list[int]
    tokens: list[str]
    words: list[str]
    word_of: list[int]  # each token's word

    def by_word(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(np.array(self.word_of, int), values, len(self.words))

    def without(self, words: Sequence[int], mask_id: int | None = None) -> list[int]:
        """The ids with these words deleted, or each replaced by one mask token."""
        gone, kept = set(words), []
        for place, (token, word) in enumerate(zip(self.ids[1:-1], self.word_of, strict=True)):
            if word not in gone:
                kept.append(token)
            elif mask_id is not None and (not place or self.word_of[place - 1] != word):
                kept.append(mask_id)
        return [self.ids[0], *kept, self.ids[-1]]


def read_pieces(coder: TransformerCoder, text: str) -> Pieces:
    tokenizer = coder.tokenizer
    (ids,), _ = encode(tokenizer, [text], coder.limit)
    tokens = tokenizer.convert_ids_to_tokens(ids[1:-1])
    if not hasattr(tokenizer, "backend_tokenizer"):  # XLM's gives no offsets, but marks word ends
        words = "".join(f"{t}</w>" if t == tokenizer.unk_token else t for t in tokens).split("</w>")
        ends = np.cumsum([0] + [t.endswith("</w>") or t == tokenizer.unk_token for t in tokens])
        return Pieces(ids, tokens, [word for word in words if word], ends[:-1].tolist())
    encoded = tokenizer(text, truncation=True, max_length=coder.limit, return_offsets_mapping=True)
    found = list(_WORD.finditer(text))
    starts = [match.start() for match in found]
    places = [
        max(0, bisect_right(starts, end - 1) - 1) for _, end in encoded["offset_mapping"][1:-1]
    ]
    used = sorted(set(places))
    return Pieces(ids, tokens, [found[p][0] for p in used], [used.index(p) for p in places])
