"""All findings about a study, for the report and the app."""

from collections.abc import Sequence
from dataclasses import dataclass

from omt.findings.agreement import StudyAgreement, study_agreement
from omt.findings.estimates import Estimates, estimate
from omt.findings.evidence import Evidence
from omt.findings.reliability import Reliability, reliability
from omt.findings.verdict import Verdict, verdict
from omt.study.store import Store


@dataclass(frozen=True)
class Findings:
    evidence: Evidence
    verdict: Verdict
    estimates: Estimates
    agreement: StudyAgreement
    reliability: Reliability


def assess(
    store: Store, by: Sequence[str] = (), against: Sequence[str] = (), reference: str | None = None
) -> Findings:
    evidence = Evidence(store)
    estimates, agreement = estimate(evidence, by, against), study_agreement(evidence, reference)
    judged = verdict(evidence, estimates, agreement)
    return Findings(evidence, judged, estimates, agreement, reliability(evidence))
