"""Which columns belong to which picture, within one wave of a wide table."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from omt.errors import OmtError
from omt.messages import Message, Remedy, joined
from omt.survey.answers import natural_key
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.layout import Layout, Picture
from omt.survey.rounds import Names, counted_rounds

Pictures = dict[str, list[int]]  # a picture's number, and its columns in question order
_Groups = dict[int, dict[str, int]]  # picture number -> question -> column

MOST_QUESTIONS = 6
NAMES_A_PICTURE = re.compile(r"(?<![a-z])(om|omt|b|bild|pic|picture|image)[ _.]?\d", re.IGNORECASE)
_USUAL_QUESTIONS = 3
_HEADING = "like "  # opens the stem of a family of repeated headings
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})(?![0-9])(.*)", re.DOTALL)
_PICTURE_WORD = re.compile(r"(.*(?:bild|pic|picture|image)[ _.]?)([0-9]{1,9})(.*)", re.DOTALL)
_LOOPED = re.compile(r"(?!bild|pic|image)[^\W\d]+[1-9]\d*[_.]\d+", re.IGNORECASE)


class AmbiguousError(OmtError):
    """The table can be read in more than one way."""

    proposal: Layout | None = None  # the likeliest way, which reads the table with no stop

    def proposing(self, layout: Layout) -> "AmbiguousError":
        self.proposal = layout
        return self


def _in_runs(columns: Sequence[int], size: int) -> Pictures:
    starts = range(0, len(columns), size)
    return {str(n): list(columns[start : start + size]) for n, start in enumerate(starts, 1)}


def transposed(pictures: Sequence[Sequence[int]]) -> Pictures:
    """For names such as F1_01 ... F3_20, whose first number is the question's."""
    return {str(n): list(columns) for n, columns in enumerate(zip(*pictures, strict=True), 1)}


def _layout_of(table: Table, pictures: Pictures) -> Layout:
    named = (Picture(n, tuple(table.keys[c] for c in columns)) for n, columns in pictures.items())
    return Layout(pictures=tuple(named), accept=True)


def likely_answers(content: Content, columns: Sequence[int], per_picture: int) -> list[int]:
    """Without the short entries, such as a job or a town, that come before the first picture."""
    mean = sum(map(content.mean_length, columns)) / len(columns)
    start = next(n for n, column in enumerate(columns) if content.mean_length(column) >= mean / 2)
    count = len(columns) - start
    return list(columns[start : start + count - count % per_picture]) or list(columns)


def _ambiguous(
    table: Table, content: Content, why: Message, stem: str, groups: _Groups
) -> OmtError:
    columns = sorted(column for group in groups.values() for column in group.values())
    likely = likely_answers(content, columns, _USUAL_QUESTIONS)
    whole = likely == columns and not stem.startswith(_HEADING)
    example = f"{stem}*" if whole else f"{table.keys[likely[0]]}..{table.keys[likely[-1]]}"
    samples = "".join(
        f"\n  {table.keys[column][:40]}: {' '.join(content.cells[column][0][:60].split())}"
        for column in dict.fromkeys([*columns[:6], *columns[-3:]])
        if content.cells[column]
    )
    return AmbiguousError(
        "{path} is ambiguous: {why}.",
        Remedy(
            "Name the answer columns and how many belong to a picture, for example: --answers "
            "'{example}' --per-picture {questions}. A range, FIRST..LAST, leaves other questions "
            "out. The first and the last of them hold:{samples}",
            "Mark the columns that hold the answers, and enter how many questions belong to each "
            "picture.",
        ),
        path=table.path,
        why=why,
        example=example,
        samples=samples,
        questions=_USUAL_QUESTIONS,
    ).proposing(_layout_of(table, _in_runs(likely, _USUAL_QUESTIONS)))


def _families(names: Names) -> dict[str, _Groups]:
    """Columns by the stem of their names, as OM for OM01_02, then by picture and question."""
    families: dict[str, _Groups] = defaultdict(lambda: defaultdict(dict))
    repeated: set[int] = set()
    for rounds in counted_rounds(names):
        stem = _HEADING + next(iter(rounds["1"].values()))[:30]
        for number, headings in rounds.items():
            families[stem][int(number)] = {f"heading {n}": c for c, n in headings.items()}
            repeated.update(headings)
    stems: dict[str, str] = {}
    for column, name in names.items():
        if column in repeated:
            continue
        worded = _PICTURE_WORD.fullmatch(name.casefold())
        if worded and re.search(r"\d", worded[1]):  # Frage1_Bild2
            families[re.split(r"\d", name)[0]][int(worded[2])][worded[1] + worded[3]] = column
        elif match := _NUMBERED.fullmatch(name):
            stem = stems.setdefault(match[1].casefold(), match[1])
            question = re.sub(r"(?<!\d)0+(?=\d)", "", match[3].casefold())
            if question in families[stem][int(match[2])]:  # OM01_01 beside OM1_1
                question += f" {column}"
            families[stem][int(match[2])][question] = column
    return families


def _in_blocks(groups: _Groups) -> bool:
    """Whether each picture's columns end before the next picture's begin."""
    spans = sorted((min(g.values()), max(g.values())) for g in groups.values() if g)
    return all(end < start for (_, end), (start, _) in pairwise(spans))


def _may_be_crossed(groups: _Groups, names: Names) -> bool:
    """Q5_1, Q6_1, Q7_1, Q5_2, ...: by its order, the first number may well be the question."""
    places = {c: (natural_key(q), n) for n, group in groups.items() for q, c in group.items()}
    order = [places[column] for column in sorted(places)]
    looped = all(_LOOPED.fullmatch(names[column]) for column in places)
    few = len(groups) <= MOST_QUESTIONS
    return looped and few and not _in_blocks(groups) and order == sorted(order)


def _in_question_order(questions: dict[str, int]) -> list[int]:
    """Numbered or lettered questions are sorted. Named ones keep the file's order."""
    if all(re.search(r"\d|(?<![a-zäöüß])[a-z]\W*$", q) and " " not in q for q in questions):
        return [questions[question] for question in sorted(questions, key=natural_key)]
    return sorted(questions.values())


def _pictures(groups: _Groups) -> Pictures:
    """In file order; by number if their columns are scattered, so that the file has no order."""
    in_blocks = _in_blocks(groups)
    order = sorted(groups, key=lambda n: min(groups[n].values(), default=0) if in_blocks else n)
    return {str(number): _in_question_order(groups[number]) for number in order}


def _by_question_stem(families: dict[str, _Groups]) -> _Groups:
    """wichtig_1, gefuehl_1, wichtig_2, ...: the stem is the question, the number the picture."""
    groups: _Groups = defaultdict(dict)
    if len({frozenset(family) for family in families.values()}) == 1:
        for stem, family in families.items():
            for number, questions in family.items():
                for question, column in questions.items():
                    groups[number][f"stem {stem}{question}"] = column
    return groups


def _text_groups(groups: _Groups, content: Content) -> _Groups:
    """The family's free-text questions. One counts for all pictures, even where it is empty."""
    worded = {n: g for n, g in groups.items() if any(map(content.is_text, g.values()))}
    free = {n: g for n, g in worded.items() if not content.is_choice(list(g.values()))} or worded
    asked = {q for group in free.values() for q, c in group.items() if content.is_text(c)}
    shapes = {frozenset(group) for group in free.values()}
    span = range(min(free, default=0), max(free, default=0))
    kept = {}
    for number, group in groups.items():
        empty = not any(content.cells[column] for column in group.values())
        if number in free or (frozenset(group) in shapes and (empty or number in span)):
            kept[number] = {q: column for q, column in group.items() if q in asked}
    return kept


def _without_closed(groups: _Groups, content: Content) -> _Groups:
    """Without a question such as "Did you know the picture?" that follows each picture."""
    asked: dict[str, list[int]] = defaultdict(list)
    for group in groups.values():
        for question, column in group.items():
            asked[question].append(column)
    if len(asked) > 2 * MOST_QUESTIONS:
        return groups
    every = [column for columns in asked.values() for column in columns]
    closed = {question for question in asked if content.is_closed(asked[question], every)}
    kept = {n: {q: c for q, c in group.items() if q not in closed} for n, group in groups.items()}
    return {number: group for number, group in kept.items() if group}


def _free_families(names: Names, content: Content) -> dict[str, _Groups]:
    families = {
        stem: groups
        for stem, family in _families(names).items()
        if (groups := _without_closed(_text_groups(family, content), content))
    }
    free = {
        stem: groups
        for stem, groups in families.items()
        if not content.is_choice([c for group in groups.values() for c in group.values()])
    }
    # A question for a feeling also gets few short answers, but has a column for every picture.
    numbers = {frozenset(g) for g in free.values() if max(map(len, g.values())) == 1}
    return {s: g for s, g in families.items() if not free or s in free or frozenset(g) in numbers}


def _are_whole_answers(groups: _Groups, names: Names, content: Content) -> bool:
    """OM01_01, OM02_01, ...: one field a picture, unless some are as short as a feeling is."""
    columns = [column for group in groups.values() for column in group.values()]
    questions = {question for group in groups.values() for question in group}
    lengths = list(map(content.mean_length, columns))
    named = len(questions) == 1 and all(questions) and NAMES_A_PICTURE.search(names[columns[0]])
    return bool(named) and all(map(content.is_prose, columns)) and max(lengths) < 1.5 * min(lengths)


def detect_pictures(table: Table, content: Content, names: Names) -> Pictures:
    """The mapping that the names and contents imply; empty if the table is not wide."""
    families = _free_families(names, content)
    nested = {s: g for s, g in families.items() if max(map(len, g.values())) > 1}
    several = {stem: groups for stem, groups in nested.items() if len(groups) > 1}
    flat = {s: g for s, g in families.items() if s not in nested and len(g) > 1}
    if not several and flat:
        if len(flat) > 1 and (groups := _by_question_stem(flat)):
            return _pictures(groups)
        stem = max(flat, key=lambda stem: len(flat[stem]))
        if len(flat) == 1 and _are_whole_answers(flat[stem], names, content):
            return _pictures(flat[stem])
        why = Message(
            "the names of the {n} columns {stem}... do not show the pictures",
            n=len(flat[stem]),
            stem=stem,
        )
        raise _ambiguous(table, content, why, stem, flat[stem])
    candidates = several or nested
    if not candidates:
        return {}
    stem = max(candidates, key=lambda stem: len(candidates[stem]))
    usual = Counter(frozenset(g) for g in candidates[stem].values() if len(g) > 1).most_common()
    # A lone column such as Q21 or Q21_TEXT is a comment field.
    groups = {n: g for n, g in candidates[stem].items() if len(g) > 1 or g.keys() <= usual[0][0]}
    sizes = sorted({len(group) for group in groups.values()})
    if len(candidates) > 1:
        why = Message(
            "columns {names} both hold free text",
            Remedy(
                "(if they are waves, name each with --wave-answers NAME=COLUMNS)",
                "(if they are waves, name each before you click its answers)",
            ),
            names=list(candidates)[:5],
        )
    elif len(sizes) > 1 or sizes[0] > MOST_QUESTIONS:
        why = Message(
            "the names {stem}... suggest {sizes:/} questions a picture", stem=stem, sizes=sizes
        )
    elif _may_be_crossed(groups, names) or (not stem.startswith(_HEADING) and "" in usual[0][0]):
        why = Message("either number in the names {stem}... could be the picture's", stem=stem)
    elif len(groups) == 1 and any(map(content.is_generated, groups[min(groups)].values())):
        return {}
    else:
        return _pictures(groups)
    raise _ambiguous(table, content, why, stem, groups)


def _cuts_across(pictures: Pictures, per_picture: int) -> bool:
    """Whether runs of this length would join a part of one picture to another."""
    owners = [name for name, columns in pictures.items() for _ in columns]
    runs = (Counter(owners[s : s + per_picture]) for s in range(0, len(owners), per_picture))
    return any(len(run) > 1 and any(run[n] < len(pictures[n]) for n in run) for run in runs)


def chosen_pictures(table: Table, names: Names, layout: Layout) -> Pictures:
    """The mapping for columns that the user chose: by their names, or else in the order given."""
    per_picture = layout.per_picture
    columns, families = list(names), _families(names)
    groups = next(iter(families.values())) if len(families) == 1 else _by_question_stem(families)
    sizes = {len(group) for group in groups.values()}
    named = sum(map(len, groups.values())) == len(columns) and not _may_be_crossed(groups, names)
    if per_picture is None:
        if named and 1 < max(sizes) <= MOST_QUESTIONS:
            return _pictures(groups)
        raise OmtError(
            "{path}: the names of the {count} answer columns do not show the pictures.",
            Remedy(
                "Add --per-picture with the number of questions for each picture.",
                "Enter how many questions belong to each picture.",
            ),
            path=table.path,
            count=len(columns),
        )
    if named and sizes != {1}:
        pictures = _pictures(groups)
        if sizes == {per_picture} or (len(layout.questions) == per_picture < min(sizes)):
            return pictures
        crossed = len(pictures) == per_picture and len(sizes) == 1
        many = min(sizes) > MOST_QUESTIONS
        crossed &= many or not NAMES_A_PICTURE.search(names[columns[0]])
        if _cuts_across(pictures, per_picture):
            if crossed and (layout.accept or many):
                return transposed(list(pictures.values()))
            raise _other_count(table, pictures, per_picture, crossed)
        columns = [column for group in pictures.values() for column in group]
    if len(columns) % per_picture:
        raise OmtError(
            "{path}: {count} answer columns cannot be split into pictures of {per_picture}.",
            Remedy(
                "Check --answers and --per-picture. A range, FIRST..LAST, leaves other questions "
                "out.",
                "Check the marks, and the number of questions.",
            ),
            path=table.path,
            count=len(columns),
            per_picture=per_picture,
        )
    return _in_runs(columns, per_picture)


def _other_count(table: Table, pictures: Pictures, per_picture: int, crossed: bool) -> OmtError:
    said = [
        Message(
            "{path}: the names show {sizes:/} questions a picture, not {per_picture}.",
            Remedy(
                "Choose those to code with --questions {example}, or leave out --per-picture.",
                "Take the marks off the questions that are not to be coded.",
            ),
            path=table.path,
            sizes=sorted(set(map(len, pictures.values()))),
            per_picture=per_picture,
            example=",".join(map(str, range(1, per_picture + 1))),
        )
    ]
    if crossed:
        pictures = transposed(list(pictures.values()))
        said.append(
            Message(
                "Or {names: + } are one picture.",
                Remedy("In that case, add --accept.", "In that case, reorder the file's columns."),
                names=[table.keys[column] for column in pictures["1"]],
            )
        )
    return AmbiguousError(joined(said)).proposing(_layout_of(table, pictures))
