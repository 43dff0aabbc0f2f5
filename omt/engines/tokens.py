"""Token ids for many answers. A study repeats its words, so each is split only once."""

from collections.abc import Sequence
from itertools import chain

from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer
from transformers import PreTrainedTokenizerBase

from omt.model.tokenization import bare_backend, cut_to, encode

_MOST_WORDS = 100_000


def _splits_at_spaces(tokenizer: PreTrainedTokenizerBase) -> bool:
    """Whether a word gets the same pieces wherever it stands."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    return (
        backend is not None
        and isinstance(backend.pre_tokenizer, BertPreTokenizer)
        and isinstance(backend.normalizer, BertNormalizer)
        and tokenizer("")["input_ids"] == [tokenizer.cls_token_id, tokenizer.sep_token_id]
        and not any(" " in token for token in tokenizer.get_added_vocab())
    )


class _Pieces(dict[str, list[int]]):
    """The ids of each word met so far."""

    def __init__(self, backend: Tokenizer) -> None:
        self._backend = backend

    def __missing__(self, word: str) -> list[int]:
        if len(self) == _MOST_WORDS:
            self.clear()
        ids = self[word] = self._backend.encode(word, add_special_tokens=False).ids
        return ids


class Tokens:
    """Gives what `encode` gives."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, limit: int) -> None:
        self._tokenizer, self._limit = tokenizer, limit
        backend = bare_backend(tokenizer)
        self._pieces = _Pieces(backend) if backend and _splits_at_spaces(tokenizer) else None

    def encode(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        if self._pieces is None:
            return encode(self._tokenizer, texts, self._limit)
        bare_backend(self._tokenizer)  # whoever called the tokenizer since has left settings in it
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        of_word = self._pieces.__getitem__
        pieces = (chain.from_iterable(map(of_word, text.split(" "))) for text in texts)
        return cut_to([[first, *ids, last] for ids in pieces], self._limit)
