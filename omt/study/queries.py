"""The SQL that puts an answer together with its codes, and filters and sorts answers."""

import json

from omt.errors import OmtError
from omt.study.database import Value
from omt.study.records import CORRECTED, UNLEARNT, Filter

# The one definition of "coded by a human": the adjudicated code, else the one that all coders
# gave. It is '' while they disagree, and NULL if nobody has coded the answer.
_VERDICT = """
SELECT CASE
    WHEN max(kind = 'adjudication') THEN max(code) FILTER (WHERE kind = 'adjudication')
    WHEN min(code) = max(code) THEN min(code)
    WHEN count(*) THEN ''
END FROM standing WHERE answer = answers.number AND kind != 'skip'
"""

# Why an answer's writer is excluded, or ''. With no participant, a row's own flags decide.
EXCLUDED = """coalesce(
    (SELECT coalesce(decision, rule) FROM people AS w
        WHERE w.participant = a.participant AND w.wave = a.wave),
    CASE WHEN instr(a.flags, 'footer') THEN 'footer'
        WHEN instr(a.flags, 'test_run') THEN 'test_run' END,
    ''
)"""
_CORRECTED = f"""CASE WHEN a.revision > 0 AND EXISTS
    (SELECT 1 FROM standing WHERE answer = a.number AND code != '' AND revision < a.revision)
THEN ' {CORRECTED}' ELSE '' END"""


def coded(condition: str = "1") -> str:
    """Rows for CodedAnswer. :run chooses a model run; NULL is the one that counts.

    A model's code for an answer in a language that it did not learn is stored, but never counts.
    A table may have left that flag on the answer itself, where it holds until a model codes it.
    """
    # The OFFSET keeps SQLite from working the verdict out anew wherever it is used.
    return f"""
    SELECT
        a.number, a.id, a.participant, a.wave, a.picture, a.text,
        coalesce(made.flags || ' ' || replace(a.flags, '{UNLEARNT}', ''), a.flags)
            || {_CORRECTED} AS flags,
        a.kept,
        coalesce(verdict, p.code, '') AS code,
        CASE WHEN verdict != '' THEN 'human' WHEN p.run AND verdict IS NULL THEN r.source
            ELSE '' END AS source,
        coalesce(verdict, '') AS human_code,
        verdict IS '' AS disputed,
        CASE WHEN r.source = 'model' THEN coalesce(p.code, '') ELSE '' END AS model_code,
        p.confidence,
        coalesce(p.runner_up, '') AS runner_up,
        p.probabilities,
        made.run,
        coalesce(p.code, '') AS guess,
        {EXCLUDED} AS excluded,
        a.revision
    FROM (SELECT *, ({_VERDICT}) AS verdict FROM answers WHERE {condition} LIMIT -1 OFFSET 0) AS a
    LEFT JOIN predictions AS made ON made.run = coalesce(:run, a.run) AND made.answer = a.number
    LEFT JOIN runs AS r ON r.number = made.run
    LEFT JOIN predictions AS p ON p.rowid = made.rowid
        AND NOT (r.source = 'model' AND instr(made.flags, '{UNLEARNT}'))
    """


# Conditions on the table `answers`.
LISTED = "number IN (SELECT value FROM json_each(:numbers))"
HAS_TEXT = "text != '' AND instr(' ' || flags || ' ', ' empty ') = 0"
HAS_FLAG = "instr(' ' || flags || ' ', ' ' || :flag || ' ')"

_CONDITIONS = {
    "search": "instr(casefold(id || ' ' || text), casefold(:search))",
    "participant": "participant = :participant",
    "wave": "wave = :wave",
    "picture": "picture = :picture",
    "code": "instr(code, :code) = 1",
    "source": "source = :source",
    "flag": HAS_FLAG,
    "below": "confidence < :below",
    "disputed": "disputed",
    "included": "excluded = ''",
    "sample": "number IN (SELECT answer FROM sampled WHERE sample = :sample)",
    "without": f"NOT {LISTED.replace(':numbers', ':without')}",
}
_ORDERS = {
    **{name: (f"CAST({name} AS INTEGER)", name) for name in ("id", "participant", "picture")},
    **{name: (name,) for name in ("number", "wave", "flags", "code", "source", "confidence")},
    **{name: (name,) for name in ("human_code", "model_code", "runner_up")},
    "text": ("casefold(text)",),
}


def matching(wanted: Filter | None) -> tuple[str, dict[str, Value]]:
    """The FROM and WHERE clauses for these answers, and their parameters."""
    given = {
        name: value
        for name, value in vars(wanted or Filter()).items()
        if value is not None and value is not False and value not in ("", ())
    }
    if "without" in given:
        given["without"] = json.dumps(list(given["without"]))
    conditions = " AND ".join(["1", *(_CONDITIONS[name] for name in given)])
    return f"FROM ({coded()}) WHERE {conditions}", {"run": None, **given}


def ordering(order: str, descending: bool) -> str:
    if order not in _ORDERS:
        raise OmtError(
            "Answers cannot be sorted by {order!r}.",
            "Choose from {choices}.",
            order=order,
            choices=", ".join(_ORDERS),
        )
    direction = "DESC" if descending else "ASC"
    return f"ORDER BY {', '.join(f'{t} {direction} NULLS LAST' for t in _ORDERS[order])}, number"
