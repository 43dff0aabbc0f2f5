"""What the user should be told about a study, wherever its results are shown."""

from omt.messages import Message, Plural, Remedy
from omt.messages.caveats import notices
from omt.study.people import exclusions, reason_of
from omt.study.records import SEEN, UNLEARNT, Filter
from omt.study.store import Store

_FEWEST_UNFAMILIAR, _SHARE_UNFAMILIAR = 5, 0.15


def on_answers(store: Store) -> list[Message]:
    """Whether the model knew such answers."""
    runs, notes = store.current_runs(), []
    unfamiliar = sum(store.predicted(run.number, "unfamiliar") for run in runs)
    coded = sum(store.predicted(run.number) for run in runs)
    if unfamiliar >= max(_FEWEST_UNFAMILIAR, _SHARE_UNFAMILIAR * coded):
        notes.append(
            Message(
                "This study is unlike the model's training data: {n} of {total} answers are "
                "flagged unfamiliar, where a few per cent is usual. The codes and their confidence "
                "may be far off.",
                "Check the answer columns, and have a human code a sample.",
                n=unfamiliar,
                total=coded,
            )
        )
    foreign = store.find(Filter(flag=UNLEARNT, included=True))
    if waiting := sum(answer.awaits_human for answer in foreign):
        notes.append(
            Message(
                "Answers in a language that the model did not learn: {n}. They have no code, and "
                "their writers no scores, until a human codes them.",
                Remedy(
                    "Use omt review, or code the study with --model starter-multilingual.",
                    "Code them by hand, or choose the starter model for other languages.",
                ),
                n=waiting,
            )
        )
    return notes


def excluded_people(store: Store) -> list[Message]:
    """Each reason, with the number of people and their waves."""
    parts = []
    for reason, found in exclusions(store).items():
        people = Plural("{n} person", "{n} people", n=len({own.participant for own in found}))
        waves = [wave for wave in store.contents.waves if any(own.wave == wave for own in found)]
        why = reason_of(reason)
        if reason == "few_answers":
            why = Message(
                "under {share:.0%} of the pictures answered", share=store.contents.answered
            )
        whole = len(found) == people.values["n"] * max(1, len(store.contents.waves))
        parts.append(
            Message("{people} ({why})", people=people, why=why)
            if whole or not waves
            else Message("{people} in wave {waves:/} ({why})", people=people, waves=waves, why=why)
        )
    return parts


def overlap_is_unknown(store: Store) -> bool:
    """A table shows only that the check found something, and a copy of a model has no record."""
    return any(
        "table" in run.kinds and not run.overlap_checked and not store.predicted(run.number, SEEN)
        for run in store.current_runs()
    )


def cautions(store: Store) -> list[Message]:
    """They quote no answer and name no participant."""
    runs = store.current_runs()
    notes = [*notices(kind for run in runs for kind in run.kinds), *store.contents.notes]
    notes += on_answers(store)
    if parts := excluded_people(store):
        notes.append(Message("Excluded from all findings: {parts:; }.", parts=parts))
    if any(run.variant for run in runs) and (uncoded := store.uncoded()):
        notes.append(
            Plural(
                "The model has yet to code {n} answer.",
                "The model has yet to code {n} answers.",
                Remedy("Run omt code on the study.", "Start it in the overview."),
                n=uncoded,
            )
        )
    if len({run.model for run in runs}) > 1:
        notes.append(Message("The codes come from several models.", "Code all answers with one."))
    if overlap_is_unknown(store):
        notes.append(
            Message(
                "The model learnt from a lab's own table, and there is no record here of whether "
                "this study's answers were in it. If they were, its figures are flattered."
            )
        )
    if disputed := store.count(Filter(disputed=True, included=True)):
        notes.append(
            Plural(
                "The coders disagree on {n} answer. Until someone decides, their codes get equal "
                "shares in the scores and estimates, and the first blind one counts for agreement.",
                "The coders disagree on {n} answers. Until someone decides, their codes get equal "
                "shares in the scores and estimates, and the first blind one counts for agreement.",
                Remedy(
                    "Settle this with omt review --adjudicate.", "Settle this under “Human coding”."
                ),
                n=disputed,
            )
        )
    return notes
