"""Tables that repeat an answer for each of its coders."""

from collections import Counter

from omt.survey.answers import Answer


def with_coders_merged(answers: list[Answer], coder_column: int) -> list[Answer]:
    """Each answer once, with the codes of all its rows. One coder's repeats stay apart."""
    repeats: Counter[tuple[str, str, str]] = Counter()
    merged: dict[tuple[str, str, int], Answer] = {}
    for answer in answers:
        repeats[given := (answer.id, answer.text, answer.cells[coder_column])] += 1
        first = merged.setdefault(key := (answer.id, answer.text, repeats[given]), answer)
        merged[key] = first._replace(codes={**first.codes, **answer.codes})
    return list(merged.values())
