"""A study's codes as training data."""

from omt.data.corpus import DESCRIPTIONS, Corpus, Row
from omt.errors import OmtError
from omt.study.store import Store


def study_corpus(store: Store, human_only: bool = False, with_samples: bool = False) -> Corpus:
    """Random samples stay out unless `with_samples`, so that they can judge the new model."""
    held = {n for s in store.samples() if s.is_random and not with_samples for n in s.chances}
    rows, by_model, held_out, disputed = [], 0, 0, 0
    for answer in store.answers():
        if not answer.code or not answer.text or "empty" in answer.flags:
            continue
        if human_only and answer.source != "human":
            disputed += answer.disputed
        elif answer.number in held:
            held_out += 1
        else:
            rows.append(Row(answer.id, answer.text, answer.code, answer.participant))
            by_model += answer.source != "human"
    notes = []
    if held_out:
        notes.append(f"Left out {held_out} answers of random samples, which are for validation.")
    if disputed:
        notes.append(f"Left out {disputed} answers that the coders disagree on.")
    if not rows:
        code = "a human's code" if human_only else "a code"
        problem = f"{store.name} has no answer with both a text and {code} to use."
        fix = "Code more answers" + ", or train on a table exported from the study" * bool(held_out)
        raise OmtError(" ".join([problem, *notes, f"{fix}."]))
    description = DESCRIPTIONS["table"]
    if by_model:
        description += f", {by_model} of its {len(rows)} rows model-labelled"
        notes.append(
            f"{by_model} of {len(rows)} labels are a model's own, so scores on this study flatter "
            "that model. --human-only leaves them out."
        )
    return Corpus("table", description, rows, notes, has_model_labels=bool(by_model))
