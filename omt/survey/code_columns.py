"""Which columns hold codes, and what their names say: whose they are, and for which picture."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from omt.messages import Remedy
from omt.survey.cells.names import is_id_name, plain
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.labels import code_in
from omt.survey.plan import WHOLE_ROW, CodeColumns, Slot
from omt.survey.rounds import without_wave

PARTS = ("code", "motive", "level")
_PART_OF = {
    **dict.fromkeys(("code", "kode", "kodierung", "label"), "code"),
    **dict.fromkeys(("motive", "motiv", "mot"), "motive"),
    **dict.fromkeys(("level", "ebene", "stufe", "lvl", "lev"), "level"),
}
_SHORT_PART_OF = {"m": "motive", "e": "level", "l": "level"}
_CODER_WORDS = {"coder", "rater", "kodierer", "kodiererin", "codierer", "codiererin", "judge"}
_PICTURE_WORDS = {"bild", "picture", "pic", "image", "item", "omt"}
_NO_CODES = re.compile(
    r"runnerup|modelcode|suggested|motclassfull"
    r"|.*(gruppe|group|bedingung|condition|priming|geschlecht|gender|klasse|niveau|raum|kurs).*|sex"
)
_OWN_PICTURE = re.compile(r"picture_([^_]+|[^\W\d_].*)")  # as --wide writes them
_TOKEN = re.compile(r"[A-ZÄÖÜ]?[a-zäöüß]+|[^\W\d_a-zäöüß]+|\d+")


class Heading(NamedTuple):
    part: str  # code, motive or level; "" if the name does not say
    wave: str
    number: str  # the picture's; or a coder's, in a table with a row for each answer
    coder: str  # as in rater2
    rest: str  # what else tells it from its siblings: a coder's name, say
    of_picture: bool


def read_heading(name: str) -> Heading:
    own = _OWN_PICTURE.fullmatch(name)
    name, wave = without_wave(name)
    tokens = _TOKEN.findall(name)
    if own and not {*_PART_OF, *_CODER_WORDS}.intersection(map(str.lower, tokens)):
        return Heading("", "", own[1], "", "", True)
    part = number = coder = ""
    rest, of_picture = list[str](), False
    while tokens:
        token = tokens.pop(0)
        if token.lower() in _PART_OF:
            part = _PART_OF[token.lower()] if part in ("", "code") else part
        elif token.lower() in _CODER_WORDS:
            own_name = tokens and tokens[0].lower() not in {*_PART_OF, *_PICTURE_WORDS}
            coder = token + (tokens.pop(0) if own_name else "")
        elif token.lower() in _PICTURE_WORDS and tokens and tokens[0].isdecimal():
            if number:
                rest.append(number)
            number, of_picture = str(int(tokens.pop(0)[:9])), True
        elif token.isdecimal() and not number:
            number = str(int(token[:9]))
        else:
            rest.append(token)
    if not part and number and len(rest) == 1 and rest[0].lower() in _SHORT_PART_OF:
        return Heading(f"{_SHORT_PART_OF[rest[0].lower()]}?", wave, number, coder, "", of_picture)
    return Heading(part, wave, number, coder, "".join(rest), of_picture)


class _Family(NamedTuple):
    """Columns whose names differ in a number alone, which are judged together."""

    columns: list[int]
    heading: Heading
    cells: list[str]
    labels: list[str]  # of those cells that spell a code
    spelt_out: bool  # some are more than a letter or 0, as A1 and ACH are

    @property
    def is_named(self) -> bool:
        return bool(self.heading.part or self.heading.coder or self.heading.of_picture)

    @property
    def holds_codes(self) -> bool:
        """Mostly, so that a mistyped code is reported and does not hide its column."""
        if 2 * len(self.labels) <= len(self.cells):
            return False
        motives = set(self.labels) - {"0"}
        if self.is_named:
            return bool(motives) or (len(self.labels) == len(self.cells) and not self.heading.rest)
        # M and F are also the sexes, and A is a group.
        return len(motives) > 2 or self.spelt_out

    @property
    def holds_numbers(self) -> bool:
        """A level, or a motive as 1 to 4."""
        numbers = sum(bool(re.fullmatch(r"[0-5]([.,]0+)?", cell)) for cell in self.cells)
        return self.heading.part.rstrip("?") in PARTS[1:] and 2 * numbers > len(self.cells)


def _families(table: Table, content: Content, ignored: Collection[int]) -> Iterator[_Family]:
    alike: dict[str, list[int]] = defaultdict(list)
    for column, name in enumerate(table.columns):
        if column not in ignored and not is_id_name(name) and not _NO_CODES.fullmatch(plain(name)):
            own = _OWN_PICTURE.fullmatch(name) and read_heading(name).part == ""
            alike["picture_" if own else re.sub(r"\d+", "#", name.casefold())].append(column)
    for columns in alike.values():
        found = [(c, cell) for c in columns for cell in content.cells[c]]
        coded = [(cell, label) for c, cell in found if (label := code_in(table, c, cell))]
        spelt_out = any(len(cell) > 1 and label != "0" for cell, label in coded)
        heading = read_heading(table.columns[columns[0]])
        yield _Family(columns, heading, [c for _, c in found], [x for _, x in coded], spelt_out)


def _describes_people(table: Table, content: Content, column: int) -> bool:
    """Whether a lone column is a variable, such as a condition called Macht or a group A1."""
    people = table.for_role("participant")
    if not table.for_role("text") and not table.for_role("picture"):
        return sum(content.is_prose(c) for c in range(len(table.columns))) > 1
    pairs = [(cells[people[0]], cells[column]) for cells in table.preview(500 * len(people))]
    return 0 < 2 * len(set(pairs)) <= len(pairs) and len(set(pairs)) == len(dict(pairs)) > 1


def find_code_columns(table: Table, content: Content, ignored: Collection[int]) -> list[int]:
    """By what they hold, and by their names where that alone could be anything."""
    families = list(_families(table, content, ignored))
    found = [
        family
        for family in families
        if family.holds_codes
        and (
            family.is_named
            or len(family.columns) > 1
            or not _describes_people(table, content, family.columns[0])
        )
    ]
    # Numbers need a name such as level_3, or a partner: Stress_Level is not the OMT's.
    numeric = [family for family in families if family.holds_numbers and family not in found]
    owners = Counter((f.heading.coder, f.heading.rest) for f in (*found, *numeric))
    for family in numeric:
        part, _, number, coder, rest, _ = family.heading
        paired = owners[coder, rest] > 1 and (part in PARTS or bool(found))
        if paired or (part in PARTS and not rest and (number or coder)):
            found.append(family)
    return sorted(column for family in found for column in family.columns)


def _add(table: Table, coders: CodeColumns, coder: str, part: str, column: int) -> None:
    earlier = coders.setdefault(coder, {}).setdefault(part.rstrip("?") or "code", column)
    if earlier != column:
        raise table.missing(
            "{path} has no names that tell the codes in {one!r} and {other!r} apart.",
            Remedy("Check --code-columns.", "Check the marks."),
            one=table.columns[earlier],
            other=table.columns[column],
        )


def by_coder(table: Table, columns: Sequence[int]) -> dict[Slot, CodeColumns]:
    """For a table with a row for each answer."""
    coders: CodeColumns = {}
    for column in columns:
        heading = read_heading(table.columns[column])
        whole = table.keys[column]
        name = "_".join(filter(None, (heading.coder, heading.rest, heading.number, heading.wave)))
        part = heading.part.rstrip("?")
        _add(table, coders, name if part or heading.coder == whole else whole, part, column)
    return {WHOLE_ROW: coders}


def by_picture(table: Table, columns: Sequence[int]) -> dict[Slot, CodeColumns]:
    """For a table with a row for each person."""
    headings = {column: read_heading(table.columns[column]) for column in columns}
    named = len({heading.rest.casefold() for heading in headings.values()}) > 1
    waved = len({heading.wave for heading in headings.values()}) > 1
    slots: dict[Slot, CodeColumns] = defaultdict(dict)
    for column, heading in headings.items():
        picture = heading.number or table.columns[column]
        coder = heading.coder or (heading.rest if named and heading.number else "")
        wave = (heading.wave or "first") if waved else ""
        _add(table, slots[Slot(wave, picture)], coder, heading.part, column)
    return dict(slots)
