"""Code only some of each picture's questions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from omt.errors import OmtError
from omt.messages import Message, Remedy
from omt.survey.answers import natural_key
from omt.survey.cells.grid import Record
from omt.survey.plan import WHOLE_ROW, Plan


def in_order(questions: Sequence[str]) -> list[str]:
    """Numbered or lettered questions are sorted. Worded ones stay as they came."""
    numbered = all(re.search(r"\d|^.$", question) for question in questions)
    return sorted(questions, key=natural_key) if numbered else list(questions)


def _check(plan: Plan, chosen: Sequence[int], known: Sequence[int]) -> None:
    if absent := sorted(set(chosen) - set(known)):
        raise OmtError(
            "{path} has no question {number} for a picture, only {known}.",
            Remedy(
                "Check --questions. If each question has a row, name its column with "
                "--question-column.",
                "Check the marks.",
            ),
            path=plan.table.path,
            number=absent[0],
            known=sorted(known),
        )


def _in_columns(plan: Plan, chosen: Sequence[int]) -> Plan:
    _check(plan, chosen, range(1, max(map(len, plan.texts.values())) + 1))
    texts = {
        slot: [column for number, column in enumerate(columns, 1) if number in chosen]
        for slot, columns in plan.texts.items()
    }
    others = plan.answer_columns - replace(plan, texts=texts).answer_columns
    return replace(plan, texts=texts, left_out=plan.left_out | {"other questions": sorted(others)})


def _numbers(plan: Plan, question: int) -> dict[str, int]:
    """Each question's number: its own, or else its place among the questions."""
    picture = plan.roles.picture
    asked: dict[str, dict[str, None]] = defaultdict(dict)
    for _, cells in plan.table.rows():
        if cells[question]:
            asked["" if picture is None else cells[picture]][cells[question]] = None
    names = list(dict.fromkeys(name for own in asked.values() for name in own))
    if all(re.fullmatch(r"[1-9]\d?", name) for name in names):
        return {name: int(name) for name in names}
    per_picture = len(names) == sum(map(len, asked.values()))  # as OM01_01 and OM02_01 are
    series = map(list, asked.values()) if per_picture else [names]
    return {name: number for own in series for number, name in enumerate(in_order(own), 1)}


def _in_rows(plan: Plan, chosen: Sequence[int], question: int) -> Plan:
    table, numbers = plan.table, _numbers(plan, question)
    _check(plan, chosen, list(set(numbers.values())))
    others = {name for name, number in numbers.items() if number not in chosen}

    def rows() -> Iterator[Record]:
        for number, cells in table.rows():
            if cells[question] not in others:
                yield number, cells
            elif plan.joins_rows:  # the row may hold the picture's label
                yield number, ["" if c in plan.texts[WHOLE_ROW] else x for c, x in enumerate(cells)]

    note = Message("Only the questions {numbers} were read.", numbers=list(chosen))
    return replace(plan, table=table.with_rows(rows, note))


def with_chosen_questions(plan: Plan, chosen: Sequence[int]) -> Plan:
    if not chosen or not any(plan.texts.values()):
        return plan
    if plan.is_long and plan.roles.question is not None:
        return _in_rows(plan, chosen, plan.roles.question)
    return _in_columns(plan, chosen)
