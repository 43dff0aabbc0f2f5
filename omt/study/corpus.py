"""A study's codes as training data."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from omt.corpus import Corpus, Row
from omt.errors import OmtError
from omt.messages import Message, Remedy, joined
from omt.messages.caveats import DESCRIPTIONS
from omt.scheme import join_code, split_code
from omt.study.store import Store

_LEFT_OUT = {
    "no text": Message("with no text"),
    "no label": Message("with no label"),
    "disputed": Message("whose coders disagree"),
    "excluded": Message("of people who are excluded"),
    "not human": Message("not known to be coded by a human"),
    "sampled": Message("in random samples, which are for validation"),
}


def _agreed(labels: Collection[str]) -> str:
    """The motive alone, if the coders differ only in the level."""
    motives, levels = ({split_code(label)[part] for label in labels} - {""} for part in (0, 1))
    if len(motives) > 1:
        return ""
    return join_code("".join(motives), "".join(levels) if len(levels) == 1 else "")


def _notes_on_people(rows: list[Row]) -> Iterator[Message]:
    sides = Counter(group for group, _ in {(row.group, row.split) for row in rows if row.group})
    if not sides:
        yield Message(
            "No participant column was found, so a person's answers may fall into several splits, "
            "which flatters scores.",
            Remedy(
                "Name it with --participant-column.",
                "Import the file again, and mark the person's column.",
            ),
        )
    if shared := sum(count > 1 for count in sides.values()):
        yield Message("Participants in more than one split, which flatters scores: {n}.", n=shared)
    if repeats := len(rows) - len({(row.group, row.text) for row in rows}):
        yield Message("Rows that repeat one person's answer, and all count: {n}.", n=repeats)


def study_corpus(
    store: Store,
    human_only: bool = False,
    with_samples: bool = False,
    splits: Mapping[int, str] | None = None,
    kind: str = "table",
) -> Corpus:
    """Random samples stay out unless `with_samples`, so that they can judge the new model.

    `splits` has the split of each answer, by its number, where the data has its own.
    """
    held = {n for s in store.samples() if s.is_random and not with_samples for n in s.chances}
    whole = (n for s in store.samples() if s.design == "people" for n in s.chances if n in held)
    held_people = {answer.participant for answer in store.listed(whole)}  # in later waves too
    given = defaultdict(list)
    for coding in store.log.standing():
        if coding.code:
            given[coding.answer].append(coding.code)
    rows, by_model, left_out = [], 0, Counter[str]()
    for answer in store.answers():
        label = _agreed(given[answer.number]) if answer.disputed else answer.code
        is_human = answer.disputed or answer.source == "human"
        if not answer.text or "empty" in answer.flags:
            left_out["no text"] += 1
        elif answer.excluded not in ("", "few_answers"):
            left_out["excluded"] += 1
        elif not label:
            left_out["disputed" if answer.disputed else "no label"] += 1
        elif human_only and not is_human:
            left_out["not human"] += 1
        elif answer.number in held or answer.participant in held_people:
            left_out["sampled"] += 1
        else:
            split = splits[answer.number] if splits else ""
            is_nameless = "missing_id" in answer.flags and answer.participant.startswith("row")
            rows.append(
                Row(answer.id, answer.text, label, "" if is_nameless else answer.participant, split)
            )
            by_model += answer.source == "model" and not is_human
    notes = [
        Message("Rows left out, {why}: {n}.", why=_LEFT_OUT[why], n=n)
        for why, n in left_out.items()
    ]
    if not rows:
        raise OmtError(
            "{study} has no row with both a text and a label to use. {notes}",
            "Code more answers.",
            study=store.name,
            notes=joined(notes),
        )
    description = DESCRIPTIONS[kind]
    if by_model:
        counts = {"n": by_model, "total": len(rows)}
        description = Message(
            "{data}, {n:d} of its {total:d} rows model-labelled", data=description, **counts
        )
        notes.append(
            Message(
                "Of {total} labels, a model gave {n}, so scores on these data flatter that model.",
                Remedy("--human-only leaves them out.", "Train on the human codes alone."),
                **counts,
            )
        )
    return Corpus(
        kind, description, rows, [*notes, *_notes_on_people(rows)], has_model_labels=bool(by_model)
    )
