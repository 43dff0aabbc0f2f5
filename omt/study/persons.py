"""Person scores. Apart from the residuals, each comes from that person's answers alone."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Literal

import numpy as np

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.files.variables import Cell, Variable
from omt.messages import Message, Plural, Remedy, listings
from omt.scheme import CODES, LEVELS, MOTIVES, aspects, split_code
from omt.study.columns import labelled_sheet
from omt.study.people import answers_of
from omt.study.records import UNLEARNT, CodedAnswer
from omt.study.store import Store
from omt.study.variables import check_settled, values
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


def _person_values(
    variables: Sequence[Variable], groups: list[list[CodedAnswer]]
) -> list[list[Cell]]:
    """Each one's value of each kept variable; none where her answers give several."""
    answers, rows = list(chain(*groups)), [list[Cell]() for _ in groups]
    for variable in variables:
        cells = iter(values(variable, answers))
        for row, own in zip(rows, groups, strict=True):
            found = {variable.typed(cell) for cell in islice(cells, len(own)) if cell}
            row.append(found.pop() if len(found) == 1 else variable.typed(""))
    return rows


def _only(answer: CodedAnswer, whose: Whose) -> CodedAnswer:
    """The answer as if only the model, or only humans, had coded."""
    if whose == "final":
        return answer._replace(source="human") if answer.disputed else answer
    code = answer.model_code if whose == "model" else answer.human_code
    disputed = answer.disputed and whose == "human"
    return answer._replace(code=code, source=whose if code or disputed else "", disputed=disputed)


def _disputes(store: Store) -> dict[int, list[str]]:
    given = defaultdict(list)
    for coding in store.log.standing():
        if coding.kind == "code":
            given[coding.answer].append(coding.code)
    return given


def _shares(answer: CodedAnswer, disputes: dict[int, list[str]]) -> dict[str, float]:
    """Coders who disagree get an equal share each."""
    labels = disputes[answer.number] if answer.disputed else [answer.code]
    return {label: labels.count(label) / len(labels) for label in labels}


def _sums(shares: Iterable[Mapping[str, float]]) -> dict[str, float]:
    weights = defaultdict(list)
    for own in shares:
        for label, share in own.items():
            weights[label].append(share)
    terms = defaultdict(list)
    for label, listed in weights.items():
        for column in count_columns(label):
            terms[column].append(listed)
    # fsum is exact, so the order of the answers does not matter.
    return {column: round(math.fsum(chain(*terms[column])), 3) for column in COUNTS}


def _whole(count: float) -> float:
    return int(count) if count == int(count) else round(count, 3)


def count_words(texts: Iterable[str]) -> tuple[int, int]:
    """All words, and the word "nicht"."""
    words = _WORD.findall(" ".join(texts).casefold())
    return len(words), words.count("nicht")


@cache
def _told_by(label: str) -> frozenset[str]:
    return frozenset(COUNTS if label == "0" else available_counts([label]))


def _person(
    answers: list[CodedAnswer],
    whose: Whose,
    known: set[str],
    disputes: dict[int, list[str]],
    has_texts: bool,
    fewest: int,
) -> dict[str, Cell]:
    given = sum(answer.is_given for answer in answers)
    coded = [own for answer in answers if (own := _only(answer, whose)).source]
    codes = [_shares(answer, disputes) for answer in coded]
    # Counts without these answers would be too low, and for some groups more than for others.
    unlearnt = whose != "human" and any(_only(a, whose).awaits_human for a in answers)
    known = known if coded and not unlearnt else set()
    known = known.intersection(*map(_told_by, set(chain(*codes))))
    counts, sources = _sums(codes), {answer.source for answer in coded}
    likely = [
        own if answer.source == "human" else answer.probabilities
        for answer, own in zip(coded, codes, strict=True)
    ]
    expected = _sums(likely) if all(likely) else {}
    nonzero = _whole(len(coded) - counts["0"])
    words, nicht = count_words(answer.text for answer in answers)
    flagged = {flag for answer in answers for flag in answer.flags}
    flags = {
        "few_codes": nonzero < fewest,
        **{flag: flag in flagged for flag in PERSON_FLAGS},
        "no_answers": not given,
        "uncoded": len(coded) < given,
        "disputed": any(answer.disputed for answer in answers),
        UNLEARNT: unlearnt,
        "excluded": bool(answers[0].excluded),
    }

    def shares(prefix: str, total: float) -> dict[str, Cell]:
        return {
            f"{prefix}_{m}": round(counts[m] / total, 4) if total and m in known else None
            for m in MOTIVES[1:]
        }

    return {
        **{c: _whole(counts[c]) if c in known else None for c in COUNTS},
        **{f"expected_{c}": expected.get(c) if c in known else None for c in COUNTS},
        **shares("share", nonzero),
        "answers": len(answers),
        "coded": len(coded),
        "nonzero": nonzero,
        "human_coded": sum(answer.source == "human" for answer in coded),
        "words": words if has_texts else None,
        "nicht": nicht if has_texts and given else None,
        "flag": " ".join(flag for flag, holds in flags.items() if holds),
        "source": "mixed" if len(sources) > 1 else "".join(sources),
        "given": given,
        **shares("per_answer", len(coded)),
        **{
            f"{name}_{m}": _whole(sum(counts[m + n] for n in levels)) if "A1" in known else None
            for name, levels in DIRECTIONS.items()
            for m in MOTIVES[1:]
        },
        "excluded": answers[0].excluded,
    }


def _add_residuals(columns: list[str], persons: list[list[Cell]]) -> None:
    """Each motive's count less what a straight line on the included people's words predicts."""
    # Counted from the end, since a row begins with the person's names and variables.
    words = columns.index("words") - len(columns)
    counted = [columns.index(motive) - len(columns) for motive in MOTIVES[1:]]
    scored = [index for index, person in enumerate(persons) if person[counted[0]] is not None]
    residuals = {}
    if len(scored) > 2:
        design = np.array([[1, persons[index][words]] for index in scored], float)
        counts = np.array([[persons[index][c] for c in counted] for index in scored], float)
        fitted = np.array([not persons[index][-1] for index in scored])
        found = counts - design @ np.linalg.lstsq(design[fitted], counts[fitted])[0]
        residuals = dict(zip(scored, (found.round(4) + 0.0).tolist(), strict=True))
    for index, person in enumerate(persons):
        person += residuals.get(index, [None] * len(counted))
    columns += [f"residual_{motive}" for motive in MOTIVES[1:]]


def _naming(store: Store) -> list[str]:
    return ["participant", "wave"] if store.contents.has_waves else ["participant"]


def _named(
    store: Store, groups: list[list[CodedAnswer]], variables: Sequence[Variable]
) -> list[list[Cell]]:
    """How each row begins."""
    naming = _naming(store)
    check_settled(store, variables)
    return [
        [*(getattr(own[0], name) for name in naming), *kept]
        for own, kept in zip(groups, _person_values(variables, groups), strict=True)
    ]


def _check_whose(whose: Whose) -> None:
    if whose not in ("final", "model", "human"):
        raise OmtError(
            "The source {whose!r} is unknown.", "Choose final, model or human.", whose=whose
        )


def person_scores(
    store: Store,
    fewest: int = FEWEST_CODES,
    residuals: bool = False,
    whose: Whose = "final",
    with_variables: bool = True,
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
    groups, disputes = answers_of(store), _disputes(store)
    variables = contents.variables if with_variables else ()
    known, columns, rows = available_counts(labels), [], _named(store, groups, variables)
    for own, row in zip(groups, rows, strict=True):
        scores = _person(own, whose, known, disputes, contents.has_texts, fewest)
        columns = list(scores)
        row += scores.values()
    if residuals and rows:
        _add_residuals(columns, rows)
    return labelled_sheet(naming, variables, columns, rows, per_person=True)


def person_by_picture(store: Store, whose: Whose = "final") -> Sheet:
    """Each picture's code in picture order, as IRT models need it."""
    _check_whose(whose)
    contents, naming = store.contents, _naming(store)
    if not contents.has_pictures:
        raise OmtError(
            "{study} has no column 'picture'.", "The table by picture needs one.", study=store.name
        )
    coded, groups = [], answers_of(store)
    for own, names in zip(groups, _named(store, groups, contents.variables), strict=True):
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
        coded.append((names, codes, own[0].excluded))
    pictures = sorted({picture for _, codes, _ in coded for picture in codes}, key=natural_key)
    marks = ["excluded"] * any(why for *_, why in coded)
    rows = [
        [*names, *[why] * len(marks), *(codes.get(p, "") for p in pictures)]
        for names, codes, why in coded
    ]
    columns = [*marks, *(f"picture_{picture}" for picture in pictures)]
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
    "excluded": Message("Excluded, and marked so in the column 'excluded'"),
    "mixed": Message(
        "Scored on human and model codes, which have other base rates",
        Remedy("(--source model keeps one scale)", "(the model's codes alone keep one scale)"),
    ),
}


def summary(store: Store, whose: Whose = "final") -> list[Message]:
    """How the rows were put together into people, for the user to check."""
    sizes, varying, sources = [], set(), Counter[str]()
    found: dict[Message, dict[str, None]] = defaultdict(dict)
    for own in answers_of(store):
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
        scored = {_only(answer, whose).source for answer in own} - {""}
        sources.update(scored if len(scored) == 1 and not own[0].excluded else ())
        holds["excluded"] = bool(own[0].excluded)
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
    least, most = min(sizes, default=0), max(sizes, default=0)
    scales = Message(
        "People are scored from different sources, which have other base rates: {human} from "
        "human codes alone, and {model} from the model's alone.",
        Remedy("--source model keeps one scale.", "The model's codes alone keep one scale."),
        human=sources["human"],
        model=sources["model"],
    )
    span = Message("{least} to {most}", least=least, most=most) if least < most else least
    return [
        Message("{rows}, with {span} answers each", rows=rows, span=span),
        *listings({what: list(names) for what, names in found.items()}),
        *([scales] if sources["human"] and sources["model"] else []),
    ]
