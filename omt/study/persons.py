"""Person scores. Apart from the residuals, each comes from that person's answers alone."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Literal

import numpy as np

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.files.variables import Cell, Variable
from omt.messages import Message, Plural, Remedy, some
from omt.scheme import CODES, LEVELS, MOTIVES, aspects, split_code
from omt.study.columns import labelled_sheet
from omt.study.records import UNLEARNT, CodedAnswer
from omt.study.store import Store
from omt.survey.answers import PERSON_FLAGS, natural_key

Whose = Literal["final", "model", "human"]

FEWEST_CODES = 10  # non-zero codes; one published study's rule, since there is no standard
COUNTS = (*MOTIVES[1:], "0", *CODES[1:], *(f"level_{level}" for level in LEVELS[1:]))
DIRECTIONS = {"approach": "123", "avoidance": "45"}  # the levels that each sums
_WORD = re.compile(r"\w+(?:['\u2019-]\w+)*")


@cache
def count_columns(label: str) -> frozenset[str]:
    """The counts that one label adds to."""
    motive, level = split_code(label)
    return frozenset({label, motive, f"level_{level}"} & set(COUNTS))


def available_counts(labels: Iterable[str]) -> set[str]:
    """Without levels, A1 is unknown rather than zero; likewise without motives."""
    has_motive, has_level = aspects(labels)
    return {
        "0",
        *(MOTIVES if has_motive else ()),
        *(COUNTS[25:] if has_level else ()),
        *(CODES if has_motive and has_level else ()),
    }


def people(store: Store) -> list[list[CodedAnswer]]:
    if not store.contents.has_participants:
        raise OmtError(
            "{study} has no column 'participant'.",
            Remedy(
                "Name it with --participant-column.",
                "Import the file again, and mark the person's column.",
            ),
            study=store.name,
        )
    return store.people()


def by_person(store: Store) -> dict[tuple[str, str], list[CodedAnswer]]:
    """All answers, by participant and wave."""
    return {(own[0].participant, own[0].wave): own for own in people(store)}


def person_values(variables: Sequence[Variable], answers: Sequence[CodedAnswer]) -> list[Cell]:
    """One person's value of each kept variable; none where her answers give several."""
    found = ({a.kept[v.name] for a in answers if v.name in a.kept} for v in variables)
    return [
        variable.typed(cells.pop() if len(cells) == 1 else "")
        for variable, cells in zip(variables, found, strict=True)
    ]


def _only(answer: CodedAnswer, whose: Whose) -> CodedAnswer:
    """The answer as if only the model, or only humans, had coded."""
    if whose == "final":
        return answer
    code = answer.model_code if whose == "model" else answer.human_code
    return answer._replace(code=code, source=whose if code else "")


def _expected(coded: Sequence[CodedAnswer]) -> dict[str, float]:
    """Sums of probabilities, in which a human's code is certain. Empty if some are unknown."""
    weights = defaultdict(list)
    for answer in coded:
        shares = {answer.code: 1.0} if answer.source == "human" else answer.probabilities
        if not shares:
            return {}
        for label, share in shares.items():
            weights[label].append(share)
    terms = defaultdict(list)
    for label, own in weights.items():
        for column in count_columns(label):
            terms[column].append(own)
    # fsum is exact, so the order of the answers does not matter.
    return {column: round(math.fsum(chain(*terms[column])), 3) for column in COUNTS}


def _person(
    answers: list[CodedAnswer], whose: Whose, known: set[str], has_texts: bool, fewest: int
) -> dict[str, Cell]:
    given = sum(answer.is_given for answer in answers)
    coded = [own for answer in answers if (own := _only(answer, whose)).code]
    # Counts without these answers would be too low, and for some groups more than for others.
    unlearnt = whose != "human" and any(_only(a, whose).awaits_human for a in answers)
    known = known if coded and not unlearnt else set()
    counts = Counter(column for answer in coded for column in count_columns(answer.code))
    expected, sources = _expected(coded), {answer.source for answer in coded}
    nonzero = sum(answer.code != "0" for answer in coded)
    words = _WORD.findall(" ".join(answer.text for answer in answers).casefold())
    flagged = {flag for answer in answers for flag in answer.flags}
    flags = {
        "few_codes": nonzero < fewest,
        **{flag: flag in flagged for flag in PERSON_FLAGS},
        "no_answers": not given,
        "uncoded": len(coded) < given,
        "disputed": any(answer.disputed for answer in answers),
        UNLEARNT: unlearnt,
    }

    def shares(prefix: str, total: int) -> dict[str, Cell]:
        return {
            f"{prefix}_{m}": round(counts[m] / total, 4) if total and m in known else None
            for m in MOTIVES[1:]
        }

    return {
        **{c: counts[c] if c in known else None for c in COUNTS},
        **{f"expected_{c}": expected.get(c) if c in known else None for c in COUNTS},
        **shares("share", nonzero),
        "answers": len(answers),
        "coded": len(coded),
        "nonzero": nonzero,
        "human_coded": sum(answer.source == "human" for answer in coded),
        "words": len(words) if has_texts else None,
        "nicht": words.count("nicht") if has_texts and given else None,
        "flag": " ".join(flag for flag, holds in flags.items() if holds),
        "source": "mixed" if len(sources) > 1 else "".join(sources),
        "given": given,
        **shares("per_answer", len(coded)),
        **{
            f"{name}_{m}": sum(counts[m + level] for level in levels) if "A1" in known else None
            for name, levels in DIRECTIONS.items()
            for m in MOTIVES[1:]
        },
    }


def _add_residuals(columns: list[str], persons: list[list[Cell]]) -> None:
    """Each motive's count less what a straight line on word count predicts, over this study."""
    # Counted from the end, since a row begins with the person's names and variables.
    words = columns.index("words") - len(columns)
    counted = [columns.index(motive) - len(columns) for motive in MOTIVES[1:]]
    scored = [index for index, person in enumerate(persons) if person[counted[0]] is not None]
    residuals = {}
    if len(scored) > 2:
        design = np.array([[1, persons[index][words]] for index in scored], float)
        counts = np.array([[persons[index][c] for c in counted] for index in scored], float)
        found = counts - design @ np.linalg.lstsq(design, counts)[0]
        residuals = dict(zip(scored, (found.round(4) + 0.0).tolist(), strict=True))
    for index, person in enumerate(persons):
        person += residuals.get(index, [None] * len(counted))
    columns += [f"residual_{motive}" for motive in MOTIVES[1:]]


def _naming(store: Store) -> list[str]:
    return ["participant", "wave"] if store.contents.has_waves else ["participant"]


def _names(own: list[CodedAnswer], naming: list[str], variables: Sequence[Variable]) -> list[Cell]:
    return [*(getattr(own[0], name) for name in naming), *person_values(variables, own)]


def _check_whose(whose: Whose) -> None:
    if whose not in ("final", "model", "human"):
        raise OmtError(
            "The source {whose!r} is unknown.", "Choose final, model or human.", whose=whose
        )


def person_scores(
    store: Store, fewest: int = FEWEST_CODES, residuals: bool = False, whose: Whose = "final"
) -> Sheet:
    """A row for each person and wave."""
    _check_whose(whose)
    contents, naming = store.contents, _naming(store)
    if residuals and not contents.has_texts:
        raise OmtError(
            "{study} has no column 'text'.",
            "Residuals need it for the word count.",
            study=store.name,
        )
    labels = store.labels(whose)
    if not labels and store.uncoded() + len(store.labels("final")):
        if whose == "human":
            raise OmtError(
                "{study} has no codes by a human to score.",
                "Code its answers first.",
                study=store.name,
            )
        if whose == "model":
            raise OmtError(
                "{study} has no codes by a model to score.",
                "Code its answers first.",
                study=store.name,
            )
        raise OmtError(
            "{study} has no codes to score.", "Code its answers first.", study=store.name
        )
    known, columns, rows = available_counts(labels), [], []
    for own in people(store):
        scores = _person(own, whose, known, contents.has_texts, fewest)
        columns = list(scores)
        rows.append([*_names(own, naming, contents.variables), *scores.values()])
    if residuals:
        _add_residuals(columns, rows)
    return labelled_sheet(naming, contents.variables, columns, rows, per_person=True)


def person_by_picture(store: Store, whose: Whose = "final") -> Sheet:
    """Each picture's code in picture order, as IRT models need it."""
    _check_whose(whose)
    contents, naming = store.contents, _naming(store)
    if not contents.has_pictures:
        raise OmtError(
            "{study} has no column 'picture'.", "The table by picture needs one.", study=store.name
        )
    coded = []
    for own in people(store):
        codes = {answer.picture: _only(answer, whose).code for answer in own}
        if len(codes) < len(own):
            twice = Counter(answer.picture for answer in own).most_common(1)[0][0]
            raise OmtError(
                "{study}: participant {participant} has picture {picture} twice.",
                Remedy(
                    "Keep one row, or tell waves apart with --wave-column.",
                    "Keep one row, or mark the wave's column.",
                ),
                study=store.name,
                participant=own[0].participant,
                picture=twice,
            )
        coded.append((_names(own, naming, contents.variables), codes))
    pictures = sorted({picture for _, codes in coded for picture in codes}, key=natural_key)
    rows = [[*names, *(codes.get(p, "") for p in pictures)] for names, codes in coded]
    columns = [f"picture_{picture}" for picture in pictures]
    return labelled_sheet(naming, contents.variables, columns, rows, per_person=True)


_REMARKS = {
    "missing_id": Message("Rows with no participant or id"),
    "duplicate_id": Message("Duplicate ids, all counted"),
    "repeated": Message(
        "Several rows for one picture, all counted",
        Remedy("(waves need --wave-column)", "(waves need their column marked)"),
    ),
    "silent": Message("No answers, so their scores are missing"),
    "unlearnt": Message(
        "Answers in a language that the model did not learn, so their scores are missing"
    ),
    "mixed": Message(
        "Scored on human and model codes, which have other base rates",
        Remedy("(--source model keeps one scale)", "(the model's codes alone keep one scale)"),
    ),
}


def summary(store: Store, whose: Whose = "final") -> list[Message]:
    """How the rows were put together into people, for the user to check."""
    sizes, varying = [], set()
    found: dict[Message, dict[str, None]] = defaultdict(dict)
    for own in people(store):
        sizes.append(len(own))
        flags = {flag for answer in own for flag in answer.flags}
        pictures = [answer.picture for answer in own if answer.picture]
        holds = {
            **{flag: flag in flags for flag in ("missing_id", "duplicate_id")},
            "repeated": len(pictures) > len(set(pictures)),
            "silent": not any(answer.is_given for answer in own),
            "unlearnt": whose != "human" and any(_only(a, whose).awaits_human for a in own),
            "mixed": whose == "final" and {"human", "model"} <= {a.source for a in own},
        }
        for remark in filter(holds.get, holds):
            found[_REMARKS[remark]][own[0].participant] = None
        cells = {cell for answer in own for cell in answer.kept.items()}
        varying |= {name for name, count in Counter(name for name, _ in cells).items() if count > 1}
    if varying:
        what = Message("Kept variables that vary within a person, left empty there")
        found[what] = dict.fromkeys(sorted(varying))
    rows: Message = Plural("{n} person", "{n} people", n=len(sizes))
    if store.contents.has_waves:
        rows = Message("{n} rows, one for each person and wave", n=len(sizes))
    least, most = min(sizes), max(sizes)
    span = Message("{least} to {most}", least=least, most=most) if least < most else least
    return [
        Message("{rows}, with {span} answers each", rows=rows, span=span),
        *(Message("{what}: {why}", what=w, why=some(list(names))) for w, names in found.items()),
    ]
