"""Who gave the codes in a table: a model, a human, or nobody knows.

A study records that. A table can only show it, and may have been edited since omt wrote it.
"""

import re
from typing import NamedTuple

from omt.errors import OmtError
from omt.files import FORMAT_VERSION
from omt.messages import Message, Remedy, some
from omt.scheme import CODES, LEVELS, MOTIVES, codes_for, parse_label
from omt.study.columns import CODE_BY, SUGGESTED
from omt.study.records import UNNAMED, Coding, Sight, Source
from omt.survey.answers import Answer
from omt.survey.cells.names import plain
from omt.survey.cells.table import Table
from omt.survey.survey import Survey

_SIGNS = ("source", "confidence", "runner_up", "model_code", "training_data", "format_version")
_NAMES = (*_SIGNS, "model", "flag", "coded_by", "excluded")
_NAMING = ("id", "participant", "wave", "picture")
_OUR_CODES = ["motive", "level", "code"]
_OUR_SERIES = re.compile(f"p_(0|[ALMF][1-5]?|[1-5])|{CODE_BY}.*")
_WHOLE = 0.99  # what probabilities sum to, at least, if no column is missing


class Guess(NamedTuple):
    """A code that is not known to be a human's."""

    source: Source
    code: str
    confidence: float | None = None
    runner_up: str = ""
    probabilities: tuple[float, ...] = ()


class Origin(NamedTuple):
    guess: Guess | None
    codings: list[Coding]  # for the answer number 0


def has_code_column(table: Table) -> bool:
    """Whether a row has one code, rather than one for each picture or coder."""
    return any(table.for_role(role) for role in _OUR_CODES)


def is_picture_table(table: Table) -> bool:
    """Whether the columns are named as `omt score --wide` names them."""
    return table.columns[0] == "participant" and table.columns[-1].startswith("picture_")


def is_answer_table(table: Table) -> bool:
    """Whether the table has columns that only `omt code` writes."""
    return SUGGESTED not in table.columns and not {"p_0", *_SIGNS[2:]}.isdisjoint(table.columns)


def _may_be_ours(table: Table) -> bool:
    """Also an answer table that was cut down to columns that a lab's table could have."""
    names, first = table.columns, table.preview(1)
    if names[0] == "id" and any(names[n : n + 3] == _OUR_CODES for n in range(len(names))):
        return True
    if names[:2] == ["id", "participant"] and "picture" in names and first:
        parts = (first[0][names.index(name)] for name in _NAMING[1:] if name in names)
        if first[0][0] == "_".join(parts):
            return True
    return is_answer_table(table) or is_picture_table(table)


def _marks_its_codes(table: Table, coder: str | None) -> bool:
    """A review sheet's numbers are of its suggestion, and a wide table's of something else."""
    if not has_code_column(table) or table.find(SUGGESTED) is not None:
        return False
    # A confidence alone does not outweigh the user's word: the suggestions may have been deleted.
    names = [name.casefold() for name in table.columns]
    return not coder or any(n in ("source", "model_code") or n.startswith("p_") for n in names)


def kept_columns(table: Table) -> list[int]:
    """Where `omt code` put the researcher's variables: after the ids, before the text or codes."""
    names = table.columns if is_answer_table(table) else []
    end = next((n for n, name in enumerate(names) if name in ("text", "motive")), 0)
    return [n for n in range(end) if names[n] and names[n] not in (*_NAMING, *_NAMES, *_OUR_CODES)]


def other_columns(table: Table) -> list[int]:
    """Those that hold anything, and are neither ours nor variables that `omt code` kept."""
    roles = map(plain, (*_NAMING, *_NAMES, *_OUR_CODES, "text"))
    ours = {*kept_columns(table), *(column for role in roles for column in table.for_role(role))}
    filled = {column for _, cells in table.rows() for column, cell in enumerate(cells) if cell}
    return [
        column
        for column in sorted(filled - ours)
        if not _OUR_SERIES.fullmatch(table.columns[column])
    ]


class Origins:
    """Reads one table's rows. `coder` is the user's word that a human gave its unmarked codes."""

    def __init__(self, survey: Survey, coder: str | None = None) -> None:
        self._table = table = survey.table
        self._coder, self.is_named = coder or UNNAMED, bool(coder)
        self._suggested = table.find(SUGGESTED)
        marked = _marks_its_codes(table, coder)
        self._columns = {n: c for n in _NAMES if marked and (c := table.find(n)) is not None}
        kept = set(kept_columns(table))
        upper = {n.upper(): c for c, n in enumerate(table.columns) if marked and c not in kept}
        labels = dict.fromkeys((*CODES, *MOTIVES, *LEVELS))
        self._shares = {c: upper[f"P_{c}"] for c in labels if f"P_{c}" in upper}
        self._coders = {
            name.removeprefix(CODE_BY): index
            for index, name in enumerate(table.columns)
            if name.startswith(CODE_BY)
        }
        self._is_ours = _may_be_ours(table)
        self._unmarked: Source = "unknown" if self._is_ours and not coder else "human"
        self._presumed = not coder and "source" not in self._columns
        self._lost = self._lost_probabilities()
        self.codes = () if self._lost else tuple(self._shares)  # what a Guess has probabilities of
        self._seen: set[str] = set()
        self.says_who = bool(self._shares or {"source", "confidence"} & self._columns.keys())
        self.marks_exclusions = is_answer_table(table) and "excluded" in self._columns

    def _lost_probabilities(self) -> list[str]:
        """The codes whose columns were deleted. A model may also have fewer codes than 21."""
        found = set(self._shares)
        scheme = next(s for s in (CODES, MOTIVES, LEVELS, found) if found <= set(s))
        absent = [code for code in scheme if code not in found]
        if not found or not absent:
            return []
        for number, cells in self._table.rows():
            shares = [self._share(number, cells[c]) for c in self._shares.values() if cells[c]]
            if shares and sum(shares) < _WHOLE:
                return absent
        return [code for code in absent if code in codes_for(found)] if len(found) > 6 else []

    def cell(self, answer: Answer, name: str) -> str:
        return answer.cells[self._columns[name]] if name in self._columns else ""

    def _share(self, row: int, cell: str) -> float:
        try:
            value = float(cell.replace(",", "."))
        except ValueError:
            value = -1.0
        if not 0 <= value <= 1:
            raise self._table.error(
                row,
                "{cell!r} is not a probability. A spreadsheet may have changed it.",
                "Use the file as it was written, or export it as .xlsx.",
                cell=cell[:20],
            )
        return value

    def _probabilities(self, answer: Answer) -> dict[str, float]:
        cells = answer.cells
        return {n: self._share(answer.row, cells[c]) for n, c in self._shares.items() if cells[c]}

    def _label(self, answer: Answer, cell: str) -> str:
        try:
            return parse_label(cell) if cell and cell not in LEVELS else cell
        except OmtError as error:
            raise self._table.error(answer.row, error.message) from None

    def _source(self, answer: Answer, has_numbers: bool) -> Source:
        marked = self.cell(answer, "source")
        if marked == "human":
            return "human"
        if marked == "model" or has_numbers or self.cell(answer, "model_code"):
            return "model"
        if "source" in self._columns and not marked:  # typed in where the model gave no code
            return "human"
        return self._unmarked

    def _models_code(
        self, code: str, source: Source, confidence: float | None, shares: dict[str, float]
    ) -> str:
        """The code whose probability is the confidence; failing that, the likeliest."""
        if source == "model" and self._lost and code not in shares:
            return code
        if confidence is not None and shares:
            fitting = [c for c, share in shares.items() if abs(share - confidence) < 1e-9]
        elif shares:
            fitting = [c for c, share in shares.items() if share == max(shares.values())]
        else:
            fitting = []
        if code in fitting or (source == "model" and not fitting):
            return code
        return fitting[0] if fitting else ""

    def read(self, answer: Answer) -> Origin:
        version = self.cell(answer, "format_version")
        if version.isdecimal() and int(version) > FORMAT_VERSION:
            raise self._table.error(
                answer.row, "A newer release wrote this table.", "Upgrade omt-coder."
            )
        named = {name: code for name, code in answer.codes.items() if name}
        if self._coders:
            cells = {name: answer.cells[column] for name, column in self._coders.items()}
            named = {name: self._label(answer, cell) for name, cell in cells.items() if cell}
        codings = [Coding(0, name, label) for name, label in named.items()]
        code = answer.codes.get("", "")
        shares, sure = self._probabilities(answer), self.cell(answer, "confidence")
        confidence = self._share(answer.row, sure) if sure else None
        source = self._source(answer, bool(shares) or confidence is not None)
        models = self._label(answer, self.cell(answer, "model_code"))
        proven = bool(models) or confidence is not None
        models = models or self._models_code(code, source, confidence, shares)
        typed_over = source == "model" and bool(code) and code != models
        if typed_over:
            # A model may favour rare codes, so in its own table the likeliest one proves nothing.
            source = "human" if proven or not self._is_ours else "unknown"
        if source == "human" and code and set(named.values()) != {code}:
            coder = self.cell(answer, "coded_by") or self._coder
            codings.append(Coding(0, coder, code, "adjudication" if named else "code"))
            self._seen.add("typed" if typed_over else "human")
        guess = None
        if source == "unknown" and code:
            guess = Guess("unknown", code)
        elif models and (code or codings):
            whole = tuple(shares.get(c, 0.0) for c in self.codes) if shares else ()
            guess = Guess("model", models, confidence, self.cell(answer, "runner_up"), whole)
        if guess:
            self._seen.add("bare" if guess.source == "model" and not shares else guess.source)
        sight: Sight = "possible" if models else ""  # a table does not say what its coders saw
        codings = [coding._replace(sight=sight) for coding in codings]
        if self._suggested is not None and answer.cells[self._suggested]:
            codings = [coding._replace(sight="seen") for coding in codings]
        elif typed_over and source == "human" and codings:
            codings[-1] = codings[-1]._replace(sight="seen")
        return Origin(guess, codings)

    def notes(self) -> list[Message]:
        """What the rows read so far leave open."""
        path, notes = self._table.path.name, []
        if "human" in self._seen and self._presumed:
            notes.append(
                Message(
                    "{path} has no column 'source' or 'confidence', nor any other sign of a model. "
                    "It is taken for a lab's own table, whose codes count before any model's.",
                    path=path,
                )
            )
        if "unknown" in self._seen:
            notes.append(
                Message(
                    "{path} does not show by a column 'source' or 'confidence' whether a model or "
                    "a human gave its codes. They count as of unknown source, and without the "
                    "columns p_0, p_A1 and so on, expected counts are left empty.",
                    Remedy(
                        "Use the table as it was written; or, if a human gave the codes, name her "
                        "with --coder.",
                        "Use the table as it was written; or, if a human gave the codes, import it "
                        "again with her name.",
                    ),
                    path=path,
                )
            )
        if self._lost or "bare" in self._seen:
            lost = some([f"p_{code}" for code in self._lost or CODES])
            notes.append(
                Message(
                    "{path} lacks the probabilities {lost}, so expected counts are left empty.",
                    "Use the table as it was written.",
                    path=path,
                    lost=lost,
                )
            )
        return notes
