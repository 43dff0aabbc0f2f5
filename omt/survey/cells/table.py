"""Named columns and numbered rows, every cell as text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from omt.errors import OmtError
from omt.messages import Message, Remedy, joined
from omt.survey.cells.grid import Record
from omt.survey.cells.names import ROLES, plain


@dataclass(frozen=True)
class Table:
    path: Path
    description: str
    columns: list[str]
    labels: list[str]  # each column's description; "" where the file has none
    value_labels: list[dict[str, str]]
    rows: Callable[[], Iterator[Record]]  # one cell for each column; starts anew at each call
    notes: list[Message]
    sheet: str = ""
    hidden: bool = False
    untyped: frozenset[int] = frozenset()  # columns whose cells stay text, whatever they spell
    second_header: int | None = None  # the row where a table with other columns begins
    other_sheets: Message | None = None  # a note on those that were passed over

    @cached_property
    def keys(self) -> list[str]:
        """A name for each column that no other has: `Warum?#1` and `Warum?#2` for a repeat."""
        counts, seen, keys = Counter(self.columns), Counter[str](), []
        for name in self.columns:
            seen[name] += 1
            key = name if name and counts[name] == 1 else f"{name}#{seen[name]}"
            while key != name and key in counts:
                key += "#"
            keys.append(key)
        return keys

    @cached_property
    def places(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.keys)}

    @cached_property
    def _by_plain_name(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, name in enumerate(self.columns):
            found[plain(name)].append(index)
        return dict(found)

    def named(self, name: str) -> list[int]:
        """The columns with this very name, in any case."""
        alike = self._by_plain_name.get(plain(name), [])
        return [index for index in alike if self.columns[index].casefold() == name.casefold()]

    def for_role(self, role: str) -> list[int]:
        """All columns with a usual name for the role; any other word is its own name."""
        return [
            index
            for name in ROLES.get(role, role).split()
            for index in self._by_plain_name.get(name, [])
        ]

    def find(self, role: str, name: str | None = None) -> int | None:
        """The column called `name`, which must exist, or else the usual one for `role`."""
        if name and name in self.places:
            return self.places[name]
        for wanted in [plain(name)] if name else ROLES.get(role, plain(role)).split():
            found = self._by_plain_name.get(wanted, [])
            if len(found) > 1:
                twice = self.columns[found[0]]
                raise OmtError(
                    "{path} has two columns called {twice!r}.",
                    "Rename one.",
                    path=self.path,
                    twice=twice,
                )
            if found:
                return found[0]
        if name:
            raise self.missing("{path} has no column {name!r}.", "Check the spelling.", name=name)
        return None

    def preview(self, count: int) -> list[list[str]]:
        return [cells for _, cells in islice(self.rows(), count)]

    def with_rows(self, rows: Callable[[], Iterator[Record]], note: Message) -> "Table":
        return replace(self, rows=rows, notes=[*self.notes, note])

    def error(
        self, row: int, key: str | Message, remedy: str | Remedy = "", /, **values: Any
    ) -> OmtError:
        problem = OmtError(key, remedy, **values).message
        return OmtError("{path}, row {row:d}: {problem}", path=self.path, row=row, problem=problem)

    def missing(self, key: str, remedy: str | Remedy, /, **values: Any) -> OmtError:
        """`key` says what `{path}` lacks. The columns that it has are listed too."""
        names = [name[:30] for name in self.columns[:25]]
        said = [
            Message(key, remedy, path=self.path, **values),
            Message(
                "Its columns: {names:, }.", names=[*names, "…"] if self.columns[25:] else names
            ),
        ]
        if self.other_sheets:
            said += Message("This is the sheet {name}.", name=self.sheet), self.other_sheets
        return OmtError(joined(said))
