"""All findings about a study, for the report and the app."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from omt.findings.agreement import StudyAgreement, study_agreement
from omt.findings.estimates import Estimates, estimate
from omt.findings.evidence import Evidence
from omt.findings.reliability import Reliability, reliability
from omt.findings.verdict import Verdict, verdict
from omt.scheme import CODES, LEVELS, MOTIVES, aspects, split_code
from omt.study.store import Store


class Share(NamedTuple):
    """How many answers have a motive, level or code."""

    code: str
    final: int
    model: int
    human: int


@dataclass(frozen=True)
class Findings:
    evidence: Evidence
    verdict: Verdict
    estimates: Estimates
    agreement: StudyAgreement
    reliability: Reliability

    @property
    def distributions(self) -> dict[str, list[Share]]:
        """Plain counts of the codes as they stand, by motive, level and code."""
        evidence = self.evidence
        model = [evidence.guesses[row] for row in range(evidence.size)]
        human = {row: labels[0] for row, labels in evidence.settled.items() if len(labels) == 1}
        final = [answer.code for answer in evidence.answers]
        has_motive, has_level = aspects(final)
        sides = [Counter(side) for side in (final, model, human.values())]

        def shares(labels: Sequence[str], part: int | None) -> list[Share]:
            def count(side: Counter[str], label: str) -> int:
                own = (c for c in side if label == (c if part is None else split_code(c)[part]))
                return sum(side[code] for code in own)

            return [Share(label, *(count(side, label) for side in sides)) for label in labels]

        return {
            "motive": shares(MOTIVES, 0) if has_motive else [],
            "level": shares(LEVELS, 1) if has_level else [],
            "code": shares(CODES, None) if has_motive and has_level else [],
        }


def assess(
    store: Store, by: Sequence[str] = (), against: Sequence[str] = (), reference: str | None = None
) -> Findings:
    evidence = Evidence(store)
    estimates, agreement = estimate(evidence, by, against), study_agreement(evidence, reference)
    judged = verdict(evidence, estimates, agreement)
    return Findings(evidence, judged, estimates, agreement, reliability(evidence))
