"""What speaks against reading a table as detection proposes. Any doubt stops the reading.

A check here never decides anything: it gives its reason, and the Plan that the user may accept.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from statistics import fmean, median

from omt.blanks import is_skipped
from omt.messages import Message, Remedy, joined, verbatim
from omt.survey.answers import is_non_answer, is_personal
from omt.survey.cells.header import are_figures
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.detection import propose
from omt.survey.labels import code_in
from omt.survey.layout import Layout
from omt.survey.pictures import NAMES_A_PICTURE, AmbiguousError, transposed
from omt.survey.plan import WHOLE_ROW, Plan, Slot
from omt.survey.roles import repeats, wide_roles
from omt.survey.tools import own_columns

Doubt = tuple[Message, Plan]

_MOST_QUESTIONS = 4  # that the OMT asks about a picture
_SAMPLE_ROWS = 60
_MOST_IDS = 10  # columns that are tried
_SHOWN = 4  # pictures at either end of a proposal
_NAMES_AN_ID = re.compile(
    r"(?i:(?<![a-z])(p?id|nr|no|vpn?|tn|key)(?![a-z])|[ck]ode|nummer|number|kennung|kürzel|token"
    r"|chiffre|pseudonym|teilnehm|proband|versuchsp|participant|subject|respondent|serial)|[a-z]I[dD]\b"
)
_WORD = re.compile(r"\w+|[^\W\d]+-[\w-]+")
_LIKE_AN_ID = re.compile(r"(?=.*[^\W\d])(?=.*\d)[\w-]+")
_GRADED = re.compile(
    r"^\d+\W|\b(sehr|eher|gar|überhaupt|kaum|wenig(er)?|etwas|mittel\w*|mäßig|ziemlich|völlig|voll"
    r"|äußerst|neutral|teils|very|rather|slightly|somewhat|moderately|extremely|not at all)\b",
    re.IGNORECASE,
)
_CHOOSE = Remedy(
    "If not, name the answer columns with --answers and --per-picture.", "Check the marks."
)


def _label_row(plan: Plan) -> Message | None:
    """A first row with no number where the others have one, and whose texts read like headings."""
    table = plan.table
    first, *rest = table.preview(_SAMPLE_ROWS)
    below = [[cell for cell in cells if cell] for cells in zip(*rest, strict=True)]
    odd = [cell for cell, others in zip(first, below, strict=False) if are_figures(others)]
    if not rest or any(are_figures([cell]) for cell in odd):
        return None
    words = {cell for cell in odd if not is_skipped(cell) and not is_non_answer(cell)}

    def like_headings(cells: list[str]) -> bool:
        pictures = [tuple(re.sub(r"\d", "", cells[c]) for c in own) for own in plan.texts.values()]
        ((usual, count),) = Counter(pictures).most_common(1)
        alike = 2 * count > len(pictures) > 1 and len(set(usual) - {""}) > 1
        asking = ["?" in cell.lstrip("?") for picture in pictures for cell in picture]
        return alike or (fmean(asking) > 0.5 and len(asking) + len(words) > 1)

    if len(words) < 2 and (not like_headings(first) or any(map(like_headings, rest[:3]))):
        return None
    return Message(
        "Row {row:d} seems to describe the columns, and would be skipped.",
        "If it is a person's, move it further down.",
        row=next(table.rows())[0],
    )


def _without_first_row(table: Table) -> Table:
    number, labels = next(table.rows())
    note = Message("Row {row:d} describes the columns and was skipped.", row=number)
    return replace(table.with_rows(lambda: islice(table.rows(), 1, None), note), labels=labels)


def _possible_ids(plan: Plan, content: Content, rows: int) -> list[int]:
    """By their names first; then those with cells such as k17b, and the table's first column."""
    table, named, others = plan.table, [], []
    known = plan.mapped | own_columns(table)
    for column, cells in enumerate(content.cells):
        counts_rows = cells == list(map(str, range(1, len(cells) + 1)))
        codes = sum(not cell.isdigit() and bool(code_in(table, column, cell)) for cell in cells)
        sparse = 2 * len(cells) < min(rows, _SAMPLE_ROWS)
        if column in known or sparse or 2 * codes > len(cells) or any(map(is_personal, cells)):
            continue
        if _NAMES_AN_ID.search(table.columns[column]):
            named.append(column)
        elif not counts_rows and all(map((_LIKE_AN_ID if column else _WORD).fullmatch, cells)):
            others.append(column)
    return [*named, *others][:_MOST_IDS]


def _missed_id(plan: Plan, content: Content, layout: Layout) -> Iterator[Doubt]:
    """No column has a usual name for the person, but one tells the people apart."""
    table, roles = plan.table, plan.roles
    settled = roles.participant is not None or layout.participant_column is not None
    if settled or (plan.is_long and roles.picture is None):
        return
    rows = sum(1 for _ in table.rows())
    for column in _possible_ids(plan, content, rows):
        if plan.is_long and 3 * repeats(table, [column]) < rows:  # an answer's id, not a person's
            continue
        named = replace(layout, participant_column=table.keys[column])
        own = roles._replace(participant=column) if plan.is_long else wide_roles(table, named)
        if 4 * repeats(table, own[1:]) <= rows:
            doubt = Message(
                "The column {name!r} seems to name the participants.",
                Remedy(
                    "If not, name another with --participant-column, or none with "
                    "--participant-column ''.",
                    "Check the marks.",
                ),
                name=table.keys[column],
            )
            yield doubt, replace(plan, roles=own)
            return


def _other_items(plan: Plan, content: Content) -> Iterator[Doubt]:
    """A long table whose texts are mixed with an age or ratings."""
    cells = [cell for cell in content.pooled(plan.texts[WHOLE_ROW]) if not is_skipped(cell)]
    numbers = sum(are_figures([cell]) for cell in cells)
    if numbers > max(1, len(cells) / 10):
        doubt = Message(
            "Many of the answers are numbers, so there seem to be rows for other items.",
            "If so, delete those rows.",
        )
        yield doubt, plan


def _people(content: Content, pictures: Iterable[list[int]]) -> int:
    """How many the sample has. The lengths of one or two people's answers say little."""
    return max(len(content.cells[column]) for columns in pictures for column in columns)


def _spread(lengths: Sequence[Sequence[float]]) -> float:
    """How many times longer the longest group's answers are than the shortest's."""
    means = [fmean(filled) for group in lengths if (filled := list(filter(None, group)))]
    return max(means) / min(means) if means else 1


def _is_crossed(table: Table, content: Content, pictures: list[list[int]]) -> bool:
    """Whether each "picture" is rather one question, asked about every picture in a loop."""
    if not 1 < len(pictures) <= _MOST_QUESTIONS or len(set(map(len, pictures))) > 1:
        return False
    labels = [{re.sub(r"\d", "", table.labels[c]) for c in columns} for columns in pictures]
    if all(map(any, labels)) and len(set(map(frozenset, labels))) > 1:
        return all(len(own) == 1 for own in labels)
    lengths = [list(map(content.mean_length, columns)) for columns in pictures]
    across, within = _spread(lengths), _spread(list(zip(*lengths, strict=True)))
    if NAMES_A_PICTURE.search(table.columns[pictures[0][0]]):
        return across > max(2, within) and _people(content, pictures) > 2
    unusual = len(pictures[0]) > len(pictures) > 2
    return across > max(1.5, within) or (unusual and within < 1.5)


def _is_rating(content: Content, asked: list[tuple[int, ...]], place: int) -> bool:
    """The second question, for a feeling, may get as few different answers as a scale has."""
    options = set(content.pooled(asked[place]))
    if not options or len(options) > 11 or any(len(option.split()) > 5 for option in options):
        return False
    if len(options) > 1 and 2 * sum(bool(_GRADED.search(o)) for o in options) > len(options):
        return True
    if not content.is_choice(asked[place]):
        return False
    others = [len(set(content.pooled(own))) for n, own in enumerate(asked) if n not in (1, place)]
    return place > 2 or (place != 1 and min(others, default=0) >= 4 * len(options))


def _stands_apart(content: Content, pictures: dict[Slot, list[int]]) -> list[Slot]:
    """Those that are far shorter than the rest, hold only names, or break the series at an end."""

    def prose(columns: list[int]) -> float:
        words = " ".join(content.pooled(columns)).split()
        return fmean(word[0].islower() for word in words)

    def length(columns: list[int]) -> float:
        return fmean(map(len, content.pooled(columns)))

    filled = {slot: own for slot, own in pictures.items() if content.pooled(own)}
    odd = set()
    for measure, fewest in ((prose, 2), (length, 3)):
        if _people(content, pictures.values()) < fewest:
            break
        values = {slot: measure(columns) for slot, columns in filled.items()}
        usual = median(sorted(values.values())[1:] or [0])
        odd |= {slot for slot, value in values.items() if 2 * value < usual}
    for place in (lambda slot: int(slot.picture), lambda slot: min(pictures[slot])):
        series = sorted(pictures, key=place)
        steps = [place(after) - place(before) for before, after in pairwise(series)]
        if len(steps) > 1:
            ends = ((series[0], steps[0], steps[1:]), (series[-1], steps[-1], steps[:-1]))
            odd |= {slot for slot, step, others in ends if step > median(others)}
    return [slot for slot in pictures if slot in odd]


def _about_pictures(layout: Layout, wave: str, plan: Plan, content: Content) -> Iterator[Doubt]:
    table = plan.table
    own = {slot: columns for slot, columns in plan.texts.items() if slot.wave == wave}

    def doubting(doubt: Message, reason: str = "") -> Doubt:
        texts = {s: c for s, c in plan.texts.items() if s.wave != wave} | own
        proposed = replace(plan, texts=texts)
        dropped = sorted(plan.answer_columns - proposed.answer_columns)
        return doubt, replace(proposed, left_out=plan.left_out | {"doubtful": dropped})

    def names(columns: Sequence[int]) -> list[str]:
        return [table.keys[column][:40] for column in columns]

    first = next(iter(own.values()))
    if not layout.per_picture and _is_crossed(table, content, list(own.values())):
        own = {Slot(wave, n): c for n, c in transposed(list(own.values())).items()}
        yield doubting(
            Message(
                "{names:, } seem to be one question, asked about each picture.",
                _CHOOSE,
                names=names(first),
            )
        )
    if (odd := _stands_apart(content, own)) and len(odd) < len(own):
        columns = [column for slot in odd for column in own.pop(slot)]
        yield doubting(
            Message("{names:, } seem to be about no picture.", _CHOOSE, names=names(columns))
        )
    asked = list(zip(*own.values(), strict=False))
    rated = [n for n in range(len(asked)) if not layout.questions and _is_rating(content, asked, n)]
    if 0 < len(rated) < len(asked):
        own = {slot: [c for n, c in enumerate(cs) if n not in rated] for slot, cs in own.items()}
        yield doubting(
            Message(
                "{names:, } and their like seem to be ratings.",
                Remedy("If not, choose the questions with --questions.", "Check the marks."),
                names=names([asked[place][0] for place in rated]),
            )
        )
    elif len(asked) > _MOST_QUESTIONS and not (layout.per_picture or layout.questions):
        yield doubting(
            Message(
                "{count} questions a picture are more than the OMT asks.",
                Remedy("Choose those to code with --questions.", "Check the marks."),
                count=len(asked),
            )
        )
    if len(own) == 1 and not odd and not NAMES_A_PICTURE.search(table.columns[first[0]]):
        yield doubting(Message("Only one picture was found.", "Check that these are OMT answers."))


def _proposal(plan: Plan, content: Content) -> Message:
    def line(slot: Slot, columns: list[int]) -> str:
        names = " + ".join(plan.table.keys[column][:30] for column in columns)
        sample = " | ".join("".join(content.cells[c][:1])[:30] for c in columns)
        return f'  {" ".join(filter(None, slot)) or "text"}: {names}  "{" ".join(sample.split())}"'

    lines = [line(slot, columns) for slot, columns in plan.texts.items()]
    if len(lines) > 2 * _SHOWN + 1:
        lines[_SHOWN:-_SHOWN] = ["  ..."]
    if (person := plan.roles.participant) is not None:
        lines.insert(0, f"  participant: {plan.table.keys[person]}")
    return verbatim("\n".join(lines))


def _proposed(table: Table, content: Content, layout: Layout) -> Plan:
    try:
        return propose(table, content, layout)
    except AmbiguousError as error:
        if error.proposal:
            roles = wide_roles(table, layout)
            around = Plan(table, roles, {}).as_layout(layout)
            error.proposal = around.overridden_by(error.proposal)
        raise


def settled_plan(table: Table, layout: Layout) -> tuple[Plan, Content]:
    """How to read the table, if that is beyond doubt or the user has accepted it."""
    content = Content(table)
    plan, doubts = _proposed(table, content, layout), []
    if doubt := _label_row(plan):
        doubts.append(doubt)
        table = _without_first_row(table)
        content = Content(table)
        plan = _proposed(table, content, layout)
    found: list[Doubt] = []
    if not (layout.pictures or layout.answers or layout.wave_answers or layout.text_column):
        for wave in dict.fromkeys(slot.wave for slot in plan.texts):
            check = _other_items if plan.is_long else partial(_about_pictures, layout, wave)
            found += check(plan, content)
            plan = found[-1][1] if found else plan
    found += _missed_id(plan, content, layout)
    plan = found[-1][1] if found else plan
    doubts += (doubt for doubt, _ in found)
    if doubts and not layout.accept:
        raise AmbiguousError(
            "{path} is not clear enough to be read unasked. {doubts}\nThe proposal:\n"
            "{proposal}\n{how}",
            path=table.path,
            doubts=joined(doubts),
            proposal=_proposal(plan, content),
            how=Message(
                "Check it.",
                Remedy("If it is right, add --accept.", "Mark the columns that are to be read."),
            ),
        ).proposing(replace(plan.as_layout(layout), accept=True))
    return plan, content
