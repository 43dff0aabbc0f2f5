"""The facts that follow from a study's answers. What the user has set stays as it is."""

from collections.abc import Iterable
from dataclasses import replace

from omt.messages import Message, Remedy, some
from omt.study import people, variables, waves
from omt.study.records import Contents, Participation
from omt.study.store import Store


def renew(store: Store) -> None:
    """After any change of the answers, or of a rule."""
    with store.database.transaction():
        answers, contents = store.answers(), store.contents
        people.apply_rules(store, answers)
        order = waves.ordered(contents, [answer.wave for answer in answers])
        store.describe(replace(contents, waves=order, variables=variables.proposed(store, answers)))


def news(store: Store, before: Contents, known: Iterable[Participation]) -> list[Message]:
    """The facts that an import has brought or changed, for the user to check."""
    contents, notes = store.contents, []
    if contents.waves != before.waves and contents.waves[1:]:
        order = Remedy("omt waves changes it.", "It can be changed under “People and variables”.")
        notes.append(Message("Order of the waves: {names:, }.", order, names=list(contents.waves)))
    changed = [own for own in contents.variables if own not in before.variables]
    answers = store.answers() if changed else []
    notes += [variables.description(own, answers) for own in changed]
    notes += filter(None, map(variables.question, contents.variables))
    earlier = {own[:2]: own.excluded for own in known}
    for reason, found in people.exclusions(store).items():
        if names := [people.label(own) for own in found if earlier.get(own[:2]) != reason]:
            why = people.reason_of(reason)
            notes.append(Message("Excluded ({why}): {names}", why=why, names=some(names)))
    back = [own for own in store.participations() if earlier.get(own[:2]) and not own.excluded]
    if back:
        notes.append(Message("No longer excluded: {names}", names=some([*map(people.label, back)])))
    return notes
