"""`omt explain --data`: all of section 5.1 for a corpus, and the tests of its claims."""

import logging
import random
import re
from collections.abc import Sequence
from pathlib import Path

from omt.corpus import DEFAULT_SEED, Corpus, Row
from omt.errors import OmtError, require
from omt.files import write_text
from omt.files.tables import Sheet, write_table
from omt.inference.model.checkpoints import open_encoder
from omt.inference.transformer import TransformerCoder
from omt.messages import Message
from omt.metrics.display import markdown_table
from omt.paper.explain import figures
from omt.paper.explain.answer import as_page, explain
from omt.paper.explain.attention import cls_attention
from omt.paper.explain.interventions import DELETED_SHARE, faithfulness, masking_test
from omt.paper.explain.terms import attention_by_class, context_tree, shared_terms
from omt.paper.explain.words import read_pieces
from omt.scheme import MOTIVES, split_code

logger = logging.getLogger(__name__)

SUMMARY = "analysis.md"


def _sample(rows: Sequence[Row], most: int) -> list[Row]:
    return random.Random(DEFAULT_SEED).sample(sorted(rows), min(most, len(rows)))


def _attention_tables(
    coder: TransformerCoder, rows: Sequence[Row], base: str | None
) -> tuple[Sheet, Sheet]:
    answers = [read_pieces(coder, row.text) for row in rows]
    attention = {}
    if base:
        untuned, _ = open_encoder(base)
        if untuned.encoder.config.vocab_size != coder.model.encoder.config.vocab_size:
            raise OmtError(
                "{base} is not the encoder that this model began as.", "Check --base.", base=base
            )
        attention["before_fine_tuning"] = cls_attention(coder, answers, untuned)
    else:
        logger.warning(
            Message("To see attention before fine-tuning, name the encoder with --base.")
        )
    after = attention["after_fine_tuning"] = cls_attention(coder, answers)
    return shared_terms(rows, answers, after), attention_by_class(answers, attention)


def analyse(
    coder: TransformerCoder,
    corpus: Corpus,
    folder: Path,
    words: Sequence[str],
    base: str | None,
    sample: int,
    gradient_sample: int,
) -> str:
    """Write plots and their tables to `folder`, and return the summary."""
    require("captum", "explain")
    provenance = coder.about.provenance
    labelled = [row for row in corpus.rows if row.label and row.text]
    if provenance.get("data", {}).get("sha256") == corpus.digest:
        corpus = corpus.with_splits(provenance["seed"])
    held = [[row for row in corpus.part(s) if row.label and row.text] for s in ("test", "dev")]
    unseen = _sample(held[0] or held[1] or labelled, sample)
    logger.info(Message("Attention"))
    attended = _sample(labelled, sample)
    terms, classes = _attention_tables(coder, attended, base or provenance.get("base_model"))
    logger.info(Message("Masking"))
    masking = masking_test(coder, unseen, DEFAULT_SEED)
    logger.info(Message("Faithfulness"))
    deletion = faithfulness(coder, [row.text for row in unseen[:gradient_sample]], DEFAULT_SEED)
    tables = {"terms": terms, "classes": classes, "masking": masking, "faithfulness": deletion}
    figures.plot_terms(folder / "terms.png", terms)
    figures.plot_classes(folder / "classes.png", classes)
    for word in words:
        name = "tree-" + re.sub(r"\W", "_", word)
        tables[name] = context_tree(labelled, word)
        figures.plot_tree(folder / f"{name}.png", word, tables[name])
    for name, sheet in tables.items():
        write_table(folder / f"{name}.csv", sheet)
    example_of = {split_code(row.label)[0]: row.text for row in unseen}
    examples = [explain(coder, example_of[m]) for m in MOTIVES if m in example_of]
    write_text(folder / "examples.html", as_page(examples, coder.about.notice))
    sections = {
        f"Share of tokens and of attention ({len(attended)} answers)": classes,
        f"Masking ({len(unseen)} answers); the gap to random masking has a 95% interval": masking,
        f"Deleting the top {DELETED_SHARE:.0%} of words, with 95% intervals": deletion,
    }
    parts = [f"## {title}\n\n{markdown_table(s.columns, s.rows)}" for title, s in sections.items()]
    summary = "\n\n".join([f"Model {coder.about.hash} on {corpus.description}.", *parts]) + "\n"
    write_text(folder / SUMMARY, summary)
    return summary
