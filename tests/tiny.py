"""Tiny encoders of each family, with real tokenizers, and a task that they can learn."""

import json
import random
import string
from collections import Counter

import torch
import transformers

from omt.corpus import Row
from omt.scheme import CODES

FAMILIES = ("bert", "distilbert", "xlm", "xlm-roberta")
OTHER_FAMILIES = ("deberta-v2", "electra", "modernbert", "mpnet")
MOTIVE_WORDS = {"0": "stuhl", "A": "Freundin", "L": "Prüfung", "M": "Chef", "F": "Freiheit"}
LEVEL_WORDS = dict(
    zip("012345", ["egal", "froh", "stolz", "mutig", "nervös", "hilflos"], strict=True)
)
FILLERS = ["sie", "er", "ist", "sind", "nicht", "und", "die", "weil", "heute", "sehr", "Person"]
WORDS = [*MOTIVE_WORDS.values(), *LEVEL_WORDS.values(), *FILLERS]
LETTERS = list(string.ascii_letters + string.digits + "äöüßÄÖÜ.,!?<>/=-")
TEXTS = ["sie ist froh, weil die Freundin kommt", "Chef", "er ist heute nicht sehr stolz.", "Chef"]


def answer(code, generator):
    words = [MOTIVE_WORDS[code[0]], LEVEL_WORDS[code[-1]]]
    words += generator.choices(FILLERS, k=generator.randint(1, 5))
    generator.shuffle(words)
    return " ".join(words)


def rows(people=14, codes=CODES, seed=0):
    generator = random.Random(seed)
    return [
        Row(f"{person}-{code}", answer(code, generator), code, f"p{person}")
        for person in range(people)
        for code in codes
    ]


def write_rows(path, rows, label="code"):
    lines = [f"{row.id},{row.group},{row.text},{row.label}\n" for row in rows]
    path.write_text(f"id,participant,text,{label}\n" + "".join(lines), encoding="utf-8")
    return path


def _numbered(pieces):
    return {piece: index for index, piece in enumerate(Counter(pieces))}


def _tokenizer(family, folder):
    if family == "xlm-roberta":
        special = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
        pieces = [("▁" + word, -1.0) for word in WORDS] + [(c, -5.0) for c in ["▁", *LETTERS]]
        return transformers.XLMRobertaTokenizer(vocab=special + pieces)
    if family == "xlm":
        special = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{n}>" for n in range(10))]
        vocab = _numbered([*special, *LETTERS, *(c + "</w>" for c in LETTERS)])
        (folder / "vocab.json").write_text(json.dumps(vocab))
        (folder / "merges.txt").write_text("")
        return transformers.XLMTokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    if family == "mpnet":  # it takes id 1 for padding, whatever its config says
        special[:2] = special[1::-1]
    vocab = _numbered([*special, *WORDS, *LETTERS, *("##" + c for c in LETTERS)])
    return transformers.BertTokenizer(vocab=vocab, do_lower_case=False)


def save_encoder(family, folder, width=32, layers=2):
    """Saved as a masked language model, like the real checkpoints."""
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = _tokenizer(family, folder)
    sizes = {
        "xlm": {"emb_dim": width, "n_layers": layers, "n_heads": 2, "n_langs": 2},
        "distilbert": {"dim": width, "n_layers": layers, "n_heads": 2, "hidden_dim": 2 * width},
    }.get(family) or {
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
        "intermediate_size": 2 * width,
    }
    sizes |= {
        "electra": {"embedding_size": width // 2},
        "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
        "modernbert": {"local_attention": 8, "pad_token_id": 0}
        | dict.fromkeys(("bos_token_id", "cls_token_id"), tokenizer.cls_token_id)
        | dict.fromkeys(("eos_token_id", "sep_token_id"), tokenizer.sep_token_id),
    }.get(family, {})
    spread = {"init_std" if family == "xlm" else "initializer_range": 0.1}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), max_position_embeddings=64, **sizes, **spread
    )
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
