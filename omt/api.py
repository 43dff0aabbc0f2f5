"""`omt.Study`: the way from a survey export to findings. docs/api.md shows it in use."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, TypeVar, Unpack

from omt.errors import OmtError, check_language
from omt.files.tables import as_frame
from omt.jobs import (
    DEFAULT_SEED,
    DOUBTFUL_BELOW,
    FEWEST_CODES,
    USUAL_PICKS,
    Adding,
    Coder,
    Layout,
    OpenStudy,
    Population,
    Result,
    Whose,
    findings,
    hypotheses,
    importing,
    models,
    outputs,
    reports,
    reviews,
    roster,
    sharing_study,
    studies,
    tables,
)
from omt.jobs.findings import Names
from omt.jobs.roster import Ids
from omt.jobs.tables import TableName
from omt.messages import Language

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)

Name = str | os.PathLike[str]
Source: TypeAlias = "Name | DataFrame"
Found = TypeVar("Found")


class Columns(TypedDict, total=False):
    """What the options of the same names say about a table. docs/files.md explains them."""

    id_column: str
    text_column: str
    participant_column: str
    picture_column: str
    question_column: str
    wave_column: str
    answers: str | Sequence[str]
    wave_answers: Sequence[str]
    per_picture: int
    questions: str | Sequence[int]
    accept: bool
    code_columns: str | Sequence[str]
    keep: str | Sequence[str]
    sheet: str
    encoding: str


def _layout(saved: Layout | Name | None, columns: Columns) -> Layout:
    if unknown := columns.keys() - {field.name for field in fields(Layout)}:
        known = ", ".join(Columns.__annotations__)
        raise OmtError(
            "The option {unknown!r} is unknown.",
            "Choose from {known}.",
            unknown=min(unknown),
            known=known,
        )
    base = saved if isinstance(saved, Layout) else Layout.load(Path(saved)) if saved else Layout()
    return base.overridden_by(Layout.from_dict(columns))


def _told(result: Result[Found], language: Language = "en") -> Result[Found]:
    for note in dict.fromkeys((*result.notes, *result.warnings)):
        logger.warning(note.text(language))
    return result


class Study(OpenStudy):
    """People and their variables, their answers, models' and humans' codes, and samples.

    A study that was read from a table is temporary until it is saved. From then on, and when it is
    opened from its file, every change is saved at once.
    """

    @classmethod
    def _of(cls, opened: OpenStudy) -> Self:
        return cls(opened.store, opened.source if not opened.path else None)

    @classmethod
    def read(
        cls,
        source: Source,
        layout: Layout | Name | None = None,
        *,
        coder: str | None = None,
        wave: str | None = None,
        **columns: Unpack[Columns],
    ) -> Self:
        """Read a survey export or any table of answers, with the codes that it may hold.

        `layout` is a saved layout. `coder` names the human who gave the table's codes.
        """
        study = cls._of(studies.open_study(source, _layout(layout, columns), coder, "any", wave))
        for note in study.warnings:
            logger.warning(note)
        return study

    @classmethod
    def open(
        cls,
        path: Name,
        layout: Layout | Name | None = None,
        *,
        coder: str | None = None,
        **columns: Unpack[Columns],
    ) -> Self:
        """Open a study file, or read a table that must hold codes."""
        return cls._of(studies.open_study(path, _layout(layout, columns), coder))

    def save(self, path: Name, *, overwrite: bool = False) -> Self:
        """Go on in the file `path`. Only with `overwrite` is a study replaced, and backed up."""
        _told(studies.save(self, Path(path), overwrite))
        return self

    def __repr__(self) -> str:
        return f"<Study {self.store.name}: {self.store.size:,} answers>"

    @property
    def warnings(self) -> list[str]:
        """What bears on every result: the model's caveats, missing columns, open disputes."""
        return list(map(str, studies.warnings(self)))

    def add(
        self,
        source: Source,
        layout: Layout | Name | None = None,
        *,
        coder: str | None = None,
        wave: str | None = None,
        first_wave: str | None = None,
        newcomers: bool = False,
        same_people: bool = False,
        check: bool = False,
        **columns: Unpack[Columns],
    ) -> Self:
        """Add late people, a further `wave`, or corrected texts. Human codes stay.

        The changes are logged; with `check`, nothing else happens. The study's model codes the
        new texts.
        """
        reading = importing.read(source, _layout(layout, columns), coder, self)
        how = Adding(wave and str(wave), first_wave, newcomers, same_people)
        result = (importing.preview if check else importing.add)(self, reading, how)
        _told(Result(None, notes=[*reading.survey.warnings, *result.notes]))
        if not check and studies.has_uncoded(self):
            model = _told(importing.own_model(self)).found
            return self.code(model) if model else self
        return self

    def people(self) -> "DataFrame":
        """A row for each person and wave: whether she is included, and if not, why."""
        return as_frame(roster.list_people(self).rows)

    def exclude(self, ids: Ids, reason: str = "", *, wave: str | None = None) -> Self:
        """Leave people out of all findings and samples. They stay in the tables, marked."""
        _told(roster.exclude(self, ids, reason, wave and str(wave)))
        return self

    def include(self, ids: Ids, *, wave: str | None = None) -> Self:
        """Let people count, whether you or a default had excluded them."""
        _told(roster.include(self, ids, wave and str(wave)))
        return self

    def remove(self, ids: Ids) -> Self:
        """Erase people for good, from the study and from omt's backups of it."""
        _told(roster.remove(self, ids))
        return self

    def require_answered(self, share: float) -> Self:
        """Set the share of a wave's pictures under which a person is excluded by default."""
        roster.require_answered(self, share)
        return self

    def waves(self, *, order: Ids = (), rename: Mapping[str, str] | None = None) -> list[str]:
        """The waves, the baseline first, after any change."""
        if order or rename:
            roster.change_waves(self, roster.listed(order), rename or {})
        return list(roster.list_waves(self).found)

    def drop_wave(self, name: str | int) -> Self:
        """Delete its answers, until someone has coded one."""
        roster.drop_wave(self, str(name))
        return self

    def variables(self) -> "DataFrame":
        """A row for each variable: its kind, values, missing codes and reference group."""
        return as_frame(_told(roster.list_variables(self)).rows)

    def add_variables(
        self, source: Source, *, wave: str | None = None, **columns: Unpack[Columns]
    ) -> Self:
        """Join a table's columns by participant. The ids that do not match are logged."""
        _told(roster.add_variables(self, source, _layout(None, columns), wave and str(wave)))
        return self

    def declare(
        self,
        names: str,
        *,
        kind: str | None = None,
        missing: str | float | Iterable[str | float] | None = None,
        reference: str | float | None = None,
        decimal: str | None = None,
        label: str | None = None,
    ) -> Self:
        """Say what variables' cells mean. `missing` lists all codes that stand for no answer."""
        roster.declare(
            self,
            names,
            kind=kind,
            missing=missing,
            reference=reference,
            decimal=decimal,
            label=label,
        )
        return self

    def drop_variables(self, names: str | Sequence[str]) -> Self:
        roster.drop_variables(self, names if isinstance(names, str) else ",".join(names))
        return self

    def coders(self) -> "DataFrame":
        """A row for each human coder, with her progress."""
        return as_frame(roster.list_coders(self).rows)

    def rename_coder(self, old: str, new: str, *, merge: bool = False) -> Self:
        """With `merge`, `new` is another coder, and the two become one."""
        _told(roster.rename_coder(self, old, new, merge))
        return self

    def reopen(self, ids: Ids) -> Self:
        """Take back the decisions on these answers."""
        roster.reopen(self, ids)
        return self

    def samples(self) -> "DataFrame":
        """A row for each sample, with how much of it is coded."""
        return as_frame(roster.list_samples(self).rows)

    def discard_sample(self, sample: str | int) -> Self:
        """Until someone has coded in it."""
        roster.discard_sample(self, sample)
        return self

    def code(
        self,
        model: Name | Coder | None = None,
        *,
        fast: bool = False,
        device: str | None = None,
        dtype: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        cancel: Event | None = None,
    ) -> Self:
        """Code the answers that this model has not coded yet. By default it is the study's own.

        `progress` is called with the answers done and their total. After `cancel` is set, or
        after a crash, call this again to resume.
        """
        if model is None and not (
            model := _told(importing.own_model(self, device or "auto")).found
        ):
            raise OmtError("Name the model to code with, such as 'starter'.")
        if not isinstance(model, Coder):
            model = models.open_model(os.fspath(model), fast, device or "auto", dtype or "auto")
        _told(studies.code(self, model, progress, cancel))
        return self

    def review(
        self,
        path: Name,
        *,
        sample: int | None = None,
        sample_people: int = 0,
        below: float = DOUBTFUL_BELOW,
        seed: int = DEFAULT_SEED,
        coder: str | None = None,
        adjudicate: bool = False,
        overwrite: bool = False,
        language: Language = "en",
        suggestions: bool = False,
    ) -> dict[str, int]:
        """Write a workbook for a human coder. Returns the number of answers on each sheet.

        It has a blind random sample and the doubtful answers; with `adjudicate`, the answers that
        the coders disagree on.
        """
        return reviews.review(
            self,
            Path(path),
            sample=sample,
            sample_people=sample_people,
            below=below,
            seed=seed,
            coder=coder,
            adjudicate=adjudicate,
            overwrite=overwrite,
            language=language,
            suggestions=suggestions,
        )

    def apply(
        self,
        source: Source,
        *,
        coder: str | None = None,
        adjudicate: bool = False,
        **columns: Unpack[Columns],
    ) -> int:
        """Add the human codes of a workbook or table, matched by id. Returns their number."""
        return _told(reviews.apply(self, source, coder, adjudicate, _layout(None, columns))).found

    def answers(self) -> "DataFrame":
        """A row for each answer, with the columns of `omt code`."""
        return as_frame(tables.table(self, "answers").rows)

    def scores(
        self, *, source: Whose = "final", residuals: bool = False, min_codes: int = FEWEST_CODES
    ) -> "DataFrame":
        """A row for each person and wave, with the columns of `omt score`."""
        return as_frame(_told(tables.table(self, "scores", source, residuals, min_codes)).rows)

    def pictures(self, *, source: Whose = "final") -> "DataFrame":
        """A row for each person and wave, with each picture's code."""
        return as_frame(tables.table(self, "pictures", source).rows)

    def codings(self) -> "DataFrame":
        """A row for everything that a human did: coder, code, time and sample."""
        return as_frame(tables.table(self, "codings").rows)

    def export(
        self,
        path: Name,
        table: TableName = "scores",
        *,
        source: Whose = "final",
        residuals: bool = False,
        min_codes: int = FEWEST_CODES,
        german: bool = False,
        codebook: bool = True,
        overwrite: bool = False,
    ) -> None:
        """Write one of the four tables, in the format that the file's name asks for.

        `codebook` adds NAME_codebook.csv and NAME_read.R. `german` is for German Excel.
        """
        tables.check_output(self, Path(path), table, codebook, overwrite)
        result = _told(tables.table(self, table, source, residuals, min_codes))
        tables.write(Path(path), result.rows, german, codebook, overwrite)
        _told(tables.record_export(self, table))

    def _finding(
        self,
        job: Callable[[], Result[Any]],
        output: Name | None,
        language: Language,
        overwrite: bool,
        plot: Name | None = None,
    ) -> Result[Any]:
        check_language(language)
        if output:
            outputs.check(self, Path(output), overwrite)
        if plot:
            findings.check_plot(Path(plot), self.source, overwrite=overwrite)
        result = _told(job(), language)
        if output:
            outputs.write(Path(output), result, language)
        return result

    def estimate(
        self,
        *,
        by: Names = None,
        against: Names = None,
        codes: Names = None,
        population: Population | None = None,
        plot: Name | None = None,
        output: Name | None = None,
        language: Language = "en",
        overwrite: bool = False,
    ) -> "DataFrame":
        """A row for each figure, with the columns of `omt estimate`. Its notes are logged.

        `by` names variables with groups, and `against` numeric ones; with neither, all kept
        variables are used. `plot` is a .png, .svg or .pdf to draw. Here and below, `output` is a
        table to write, or a .docx for APA tables.
        """
        job = partial(findings.estimate, self, by, against, codes, population, language)
        result = self._finding(job, output, language, overwrite, plot)
        if plot:
            findings.save_plot(result.found, Path(plot), language)
        return as_frame(result.rows)

    def regress(
        self,
        formula: str,
        *,
        logistic: bool | None = None,
        plot: Name | None = None,
        output: Name | None = None,
        language: Language = "en",
        overwrite: bool = False,
    ) -> "DataFrame":
        """A row for each term of a formula such as "joy ~ M * explicit + age"."""
        job = partial(hypotheses.regress, self, formula, logistic, language)
        result = self._finding(job, output, language, overwrite, plot)
        if plot:
            hypotheses.save_plot(result.found, Path(plot), language)
        return as_frame(result.rows)

    def mediate(
        self,
        outcome: str,
        predictor: str,
        mediator: str,
        covariates: Names = None,
        *,
        output: Name | None = None,
        language: Language = "en",
        overwrite: bool = False,
    ) -> "DataFrame":
        """A row for each path and effect of a simple mediation."""
        job = partial(hypotheses.mediate, self, outcome, predictor, mediator, covariates, language)
        return as_frame(self._finding(job, output, language, overwrite).rows)

    def describe(
        self,
        names: str | Sequence[str],
        *,
        output: Name | None = None,
        language: Language = "en",
        overwrite: bool = False,
    ) -> "DataFrame":
        """A row for each mean, SD and correlation of these scores and variables."""
        job = partial(hypotheses.describe, self, names, language)
        return as_frame(self._finding(job, output, language, overwrite).rows)

    def agreement(
        self,
        *,
        reference: str | None = None,
        output: Name | None = None,
        language: Language = "en",
        overwrite: bool = False,
    ) -> "DataFrame":
        """A row for each measure and pair: the model with the humans, and each two coders."""
        job = partial(findings.agreement, self, reference=reference)
        return as_frame(self._finding(job, output, language, overwrite).rows)

    def reliability(
        self, *, output: Name | None = None, language: Language = "en", overwrite: bool = False
    ) -> "DataFrame":
        """Alpha, split-half and retest reliability of each motive's person score."""
        job = partial(findings.reliability, self)
        return as_frame(self._finding(job, output, language, overwrite).rows)

    def methods(
        self,
        *,
        by: Names = None,
        against: Names = None,
        formulas: Names = None,
        language: Language = "en",
    ) -> str:
        """A methods paragraph for a paper, followed by its references."""
        found, fitted = (
            findings.verdict(self, by, against).found,
            reports.regressions(self, formulas, language),
        )
        return "\n\n".join(reports.methods(found, language, fitted))

    def report(
        self,
        path: Name,
        *,
        by: Names = None,
        against: Names = None,
        formulas: Names = None,
        language: Language = "en",
        overwrite: bool = False,
    ) -> None:
        """Write the page of `omt report`; or, to a .docx, its APA tables and methods."""
        result = reports.report(
            self, Path(path), by, against, language, formulas=formulas, overwrite=overwrite
        )
        _told(result, language)

    def share(
        self, path: Name, *, keep: Names = None, formulas: Names = None, overwrite: bool = False
    ) -> None:
        """Write a folder that reproduces the results, with no texts, ids or coders' names."""
        given = [formulas] if isinstance(formulas, str) else formulas or ()
        _told(sharing_study.share(self, Path(path), keep, given, overwrite))

    def plan(
        self, margin: float | None = None, *, by: Names = None, formula: str | None = None
    ) -> int:
        """How many answers to code, for each rate or group difference to have `margin`; or how
        many people, for a formula."""
        if formula:
            return _told(hypotheses.plan(self, formula, margin)).found.size
        return _told(findings.plan(self, margin, by)).found.size

    def pick(
        self,
        path: Name,
        *,
        size: int = USUAL_PICKS,
        coder: str | None = None,
        overwrite: bool = False,
        language: Language = "en",
        suggestions: bool = False,
    ) -> int:
        """Write a workbook of the answers that the model would learn most from."""
        return reviews.pick(self, Path(path), size, coder, overwrite, language, suggestions)

    def compare(self, model: Name | Coder) -> "DataFrame":
        """Another model's kappa beside the study's, on its random sample. The codes stay."""
        coder = model if isinstance(model, Coder) else models.open_model(os.fspath(model))
        return as_frame(_told(findings.compare(self, coder)).rows)
