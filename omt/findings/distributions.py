"""Plain counts of the codes as they stand, by motive, level and code."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from omt.files.sheet import Sheet
from omt.findings.evidence import Evidence
from omt.scheme import CODES, LEVELS, MOTIVES, aspects, split_code


class Share(NamedTuple):
    """How many answers have a motive, level or code."""

    code: str
    final: int
    model: int
    human: int


class Distributions(NamedTuple):
    shares: dict[str, list[Share]]

    def sheet(self) -> Sheet:
        rows = [(kind, *share) for kind, own in self.shares.items() for share in own]
        return Sheet(["quantity", "label", *Share._fields[1:]], rows)


def distributions(evidence: Evidence) -> Distributions:
    sides = [
        Counter(getattr(answer, name) for answer in evidence.answers)
        for name in ("code", "guess", "human_code")
    ]
    has_motive, has_level = aspects(sides[0])

    def shares(labels: Sequence[str], part: int | None) -> list[Share]:
        def count(side: Counter[str], label: str) -> int:
            own = (c for c in side if label == (c if part is None else split_code(c)[part]))
            return sum(side[code] for code in own)

        return [Share(label, *(count(side, label) for side in sides)) for label in labels]

    return Distributions(
        {
            "motive": shares(MOTIVES, 0) if has_motive else [],
            "level": shares(LEVELS, 1) if has_level else [],
            "code": shares(CODES, None) if has_motive and has_level else [],
        }
    )
