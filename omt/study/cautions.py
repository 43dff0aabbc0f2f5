"""What the user should be told about a study, wherever its results are shown."""

from omt.engines.about import notices_for
from omt.engines.familiarity import study_warning
from omt.study.records import UNLEARNT, Filter
from omt.study.store import Store


def after_coding(store: Store) -> list[str]:
    """On how the model chose its codes, and whether it knew such answers."""
    runs = store.current_runs()
    unfamiliar = sum(store.predicted(run.number, "unfamiliar") for run in runs)
    coded = sum(store.predicted(run.number) for run in runs)
    notes = [*(run.note for run in runs), study_warning(unfamiliar, coded)]
    flagged = store.find(Filter(flag=UNLEARNT)) if runs else []
    if waiting := sum(answer.awaits_human for answer in flagged):
        notes.append(
            f"Answers in a language that the model did not learn: {waiting:,}. They have no code, "
            "and their writers no scores, until a human codes them (omt review). "
            "Or code the study with --model starter-multilingual."
        )
    return [note for note in dict.fromkeys(notes) if note]


def cautions(store: Store) -> list[str]:
    """They quote no answer and name no participant."""
    runs = store.current_runs()
    notes = [*store.contents.notes, *notices_for(run.training_data for run in runs)]
    notes += after_coding(store)
    if any(run.variant for run in runs) and (uncoded := store.uncoded()):
        notes.append(f"The model has yet to code {uncoded:,} answers. Run omt code on the study.")
    if len({run.model for run in runs}) > 1:
        notes.append("The codes come from several models. Code all answers with one.")
    if disputed := store.count(Filter(disputed=True)):
        notes.append(
            f"The coders disagree on {disputed:,} answers, which keep the model's code, or have "
            "none, until someone decides (omt review --adjudicate)."
        )
    return notes
