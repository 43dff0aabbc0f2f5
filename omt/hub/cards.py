"""Model and dataset cards. They are given no row of any corpus, so no answer can get in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
from huggingface_hub import CardData, DatasetCardData, EvalResult, ModelCardData

from omt.files import read_json, write_text
from omt.hub.licences import DATA_LICENCES, OTHER_NAME, licence_for
from omt.inference.coder import Coder
from omt.inference.language import LANGUAGES
from omt.inference.model_info import MODEL_FORMAT, ModelInfo
from omt.messages.caveats import CHANGED, DESCRIPTIONS, FAVOURS_RARE, LIMITS_OF_USE
from omt.metrics.display import MEASURES, interval_text
from omt.scheme import CODES, aspects, fits

if TYPE_CHECKING:
    from omt.hub.onnx_files import BrowserFiles

# Invented for the card, and model-written.
EXAMPLES = (
    (
        "sie will ihrer freundin nah sein, geborgen und glücklich, weil sie sich blind verstehen",
        "A1",
    ),
    ("Er darf in der Prüfung keinen Fehler machen und rechnet alles nach. Angespannt.", "L4"),
    ("zeigt dem neuen kollegen geduldig, wie es geht. hilft einfach gern", "M1"),
    ("Alle gucken sie an. Sie schämt sich und wäre am liebsten unsichtbar.", "F5"),
)
_TEMPLATES = Path(__file__).parents[1] / "templates"
_TAGS = ["operant-motive-test", "implicit-motives", "psychology"]


class Widget(NamedTuple):
    id: str
    source: str  # the repository with its files
    files: "BrowserFiles"


@dataclass
class Publication:
    """What a card says of the repositories that are published with it."""

    models: dict[str, str] = field(default_factory=dict)  # ids by role: custom, stock, student
    licence: str | None = None
    dataset: str | None = None
    widget: Widget | None = None
    is_shipped: bool = False  # with the package, as a starter model is


def _render(name: str, metadata: Any, **values: Any) -> str:
    text = (_TEMPLATES / name).read_text(encoding="utf-8")
    template = jinja2.Template(text, trim_blocks=True, undefined=jinja2.StrictUndefined)
    # A copy shares no list between two keys. YAML would write that as an anchor.
    header = CardData(**json.loads(json.dumps(metadata.to_dict()))).to_yaml()
    return f"---\n{header}\n---\n\n{template.render(limits=LIMITS_OF_USE, **values)}\n"


def _licence_fields(licence: str) -> dict[str, Any]:
    named = {"license_name": OTHER_NAME, "license_link": "LICENSE"} if licence == "other" else {}
    return {"license": licence, **named}


class Behaviour(NamedTuple):
    """What a card tells of a model, and only the loaded model knows."""

    codes: Sequence[str]
    limit: int | None  # of tokens
    examples: list[dict[str, Any]]  # with their outputs, as the Hub's widget shows them


def behaviour(coder: Coder) -> Behaviour:
    entries = []
    for (text, _), prediction in zip(
        EXAMPLES, coder.predict([text for text, _ in EXAMPLES]), strict=True
    ):
        best = sorted(prediction.probabilities.items(), key=lambda item: -item[1])[:5]
        output = [{"label": code, "score": round(score, 4)} for code, score in best]
        entries.append({"text": text, "output": output})
    return Behaviour(coder.codes, getattr(coder, "limit", None), entries)


def model_card(
    shown: Behaviour,
    about: ModelInfo,
    folder: Path,
    source: str,
    form: str = "custom",
    published: Publication | None = None,
) -> str:
    """`folder` holds the model in this `form`. `source` is the name by which readers load it."""
    provenance, published = about.provenance, published or Publication()
    dataset = None if source == published.models.get("student") else published.dataset
    data = provenance.get("data")
    metrics: Mapping[str, Any] = about.metrics if data else {}
    split = "test" if "test" in metrics else "dev"
    scores = metrics.get(split, {})
    measured = {key: name for key, name in MEASURES.items() if scores.get(key) is not None}
    title, quoted = Path(source).name, json.dumps(source, ensure_ascii=False)
    licence = licence_for(about, published.licence)
    results = [
        EvalResult(
            task_type="text-classification",
            dataset_type=dataset or f"omt-{data['kind']}",
            dataset_name=data["description"],
            dataset_split=split,
            metric_type=key,
            metric_name=name,
            metric_value=round(scores[key], 4),
        )
        for key, name in measured.items()
        if data
    ]
    metadata = ModelCardData(
        language="de" if len(about.languages) == 1 else list(about.languages),
        **_licence_fields(licence.id),
        library_name="transformers" if form in ("custom", "stock") else None,
        base_model=provenance.get("base_model"),
        datasets=[dataset] if dataset else None,
        pipeline_tag="text-classification",
        tags=_TAGS,
        model_name=title,
        eval_results=results or None,
        widget=shown.examples,
    )
    return _render(
        "model_card.md",
        metadata,
        title=title,
        source=f"omt.starter_model({quoted})" if published.is_shipped else quoted,
        ready=published.is_shipped,
        has_motives=aspects(shown.codes)[0],
        has_levels=aspects(shown.codes)[1],
        form=form,
        id=source,
        models=published.models,
        widget=published.widget,
        changed=CHANGED if about.changed else "",
        is_bound="weights_digest" in provenance,
        outside=metrics.get("outside", []),
        teacher=provenance.get("teacher"),
        choice=FAVOURS_RARE if about.choice.favours_rare else "",
        codes=shown.codes,
        notice=about.notice,
        config=read_json(folder / "config.json", MODEL_FORMAT) if form == "custom" else {},
        licence=licence,
        languages=about.languages,
        is_multilingual=set(about.languages) >= set(LANGUAGES),
        system=provenance.get("system"),
        encoder=provenance.get("encoder", "its encoder"),
        max_length=f"It reads the first {shown.limit} tokens of an answer." if shown.limit else "",
        training_data=about.training_data,
        data=data,
        split=split,
        n=scores.get("n"),
        scored_on=scores.get("scored_on"),
        results=[(n, f"{scores[k]:.3f}", interval_text(scores, k)) for k, n in measured.items()],
        example=EXAMPLES[0][0],
        tuning=[
            (text, next((code for code in shown.codes if fits(code, label)), shown.codes[0]))
            for text, label in EXAMPLES[:2]
        ],
    )


def write_card(
    shown: Behaviour,
    about: ModelInfo,
    folder: Path,
    source: str,
    form: str = "custom",
    published: Publication | None = None,
) -> None:
    """README.md, and the files that it refers to for its licence."""
    write_text(folder / "README.md", model_card(shown, about, folder, source, form, published))
    licence = licence_for(about, published.licence if published else None)
    licence.write(folder, about.provenance.get("encoder", "its encoder"))


def dataset_card(
    repo: str, kind: str, description: str, sizes: Mapping[str, int], codes: Sequence[str]
) -> str:
    files = [{"split": split, "path": f"data/{split}.parquet"} for split in sizes]
    return _dataset_card(
        repo, kind, description, sizes, codes, [{"config_name": "default", "data_files": files}]
    )


def starter_card(sizes: Mapping[str, int]) -> str:
    """dataset_script/README.md, by which `datasets.load_dataset` reads that folder."""
    from dataset_script.omt_dataset import features

    files = {
        "default": [{"split": split, "path": f"starter/{split}.jsonl"} for split in sizes],
        "english": [{"split": "test", "path": "starter/test_english.jsonl"}],
    }
    configs = [{"config_name": name, "data_files": own} for name, own in files.items()]
    columns = features(starter=True)._to_yaml_list()
    info = [{"config_name": name, "features": columns} for name in files]
    return _dataset_card(
        "dataset_script",
        "starter",
        str(DESCRIPTIONS["starter"]),
        sizes,
        CODES,
        configs,
        dataset_info=info,
    )


def _dataset_card(
    repo: str,
    kind: str,
    description: str,
    sizes: Mapping[str, int],
    codes: Sequence[str],
    configs: list[Any],
    **more: Any,
) -> str:
    creators = ["machine-generated"] if kind == "starter" else None
    metadata = DatasetCardData(
        language="de",
        **_licence_fields(DATA_LICENCES.get(kind, "other")),
        annotations_creators=creators,
        language_creators=creators,
        task_categories=["text-classification"],
        tags=_TAGS,
        configs=configs,
        **more,
    )
    return _render(
        "dataset_card.md",
        metadata,
        title="The starter corpus" if more else Path(repo).name,
        has_english=len(configs) > 1,
        source=json.dumps(repo),
        kind=kind,
        description=description,
        sizes=sizes,
        codes=codes,
    )
