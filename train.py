"""Train an OmtForMotiveLevel with Trainer. Run it with python, torchrun or accelerate launch.

    python train.py --data starter --output runs/mine
    python train.py --data a.xlsx --data b.sav --encoder starter --output runs/lab \\
        --gradient_accumulation_steps 2 --push_to_hub --hub_model_id my-lab/omt

Any flag of TrainingArguments applies on top of the recipe. Run it again to resume.
"""

from dataclasses import dataclass, field
from pathlib import Path

import evaluate
from transformers import set_seed

from omt.cli.console import console
from omt.cli.flags import parse_flags
from omt.corpus import DEFAULT_SEED
from omt.files.guard import check_output_folder
from omt.hub.pushing import destination, push
from omt.inference.model_info import PROVENANCE
from omt.jobs.sources import read_sources
from omt.metrics.display import result_text
from omt.metrics.omt_metric import METRIC_FILE
from omt.survey.layout import Layout
from omt.training.arguments import shared_settings, training_arguments
from omt.training.fitting import calibrated, examples, scoring
from omt.training.recipes import find_recipe, usual_recipe
from omt.training.runs import Run
from omt.training.starting import starting_point
from omt.training.trainer import OmtTrainer


@dataclass
class DataArguments:
    data: list[str] = field(
        default_factory=lambda: ["starter"],
        metadata={"help": "starter, a table, a study, a dataset or GermEval. Several are pooled."},
    )
    text_column: str | None = field(default=None, metadata={"help": "The answers' column."})
    participant_column: str | None = field(default=None, metadata={"help": "The people's column."})
    sheet: str | None = field(default=None, metadata={"help": "The workbook's sheet."})
    human_only: bool = field(default=False, metadata={"help": "Leave out a model's labels."})


@dataclass
class ModelArguments:
    encoder: str | None = field(
        default=None, metadata={"help": "An encoder, or a model such as starter to train further."}
    )
    recipe: str | None = field(default=None, metadata={"help": "A recipe's name or JSON file."})
    own_codes: bool = field(default=False, metadata={"help": "Keep only your labels' codes."})
    device: str = field(default="auto", metadata={"help": "cpu, cuda, cuda:N or mps."})
    overwrite: bool = field(default=False, metadata={"help": "Replace an earlier result."})


def main() -> None:
    # 1. Arguments. `flags` has those fields of TrainingArguments that were given.
    (data, options), flags = parse_flags(__doc__, DataArguments, ModelArguments)
    output, seed = Path(flags.pop("output_dir")), flags.pop("seed", DEFAULT_SEED)
    check_output_folder(output, PROVENANCE, options.overwrite, inputs=data.data)
    target = destination(flags, output)

    # 2. Data, split with no participant on two sides. Its size decides the recipe's schedule.
    layout = Layout(
        text_column=data.text_column, participant_column=data.participant_column, sheet=data.sheet
    )
    corpus = read_sources(data.data, layout, data.human_only)
    recipe = find_recipe(options.recipe) if options.recipe else usual_recipe(corpus.kind)
    recipe = recipe.changed({"encoder": options.encoder, "own_codes": options.own_codes or None})
    recipe = recipe.changed(shared_settings(flags))

    with Run(corpus, output, recipe, seed, options.overwrite, flags) as run:
        # 3. Model: two heads over the encoder, which start at the labels' base rates.
        set_seed(seed)
        model, tokenizer = starting_point(run.recipe, run.train)

        # 4. Metric
        metric = evaluate.load(METRIC_FILE, keep_in_memory=True)

        # 5. Trainer
        trainer = OmtTrainer(
            model=model,
            args=training_arguments(
                run.recipe, model.config, run.work, seed, options.device, flags
            ),
            recipe=run.recipe,
            train_dataset=examples(run.train, tokenizer, model.config),
            eval_dataset=examples(run.dev, tokenizer, model.config, soft=False),
            processing_class=tokenizer,
            compute_metrics=scoring(metric, run.dev, model.config),
        )
        trainer.train()

        # 6. Calibrate on the dev rows; save the model with its scores, provenance and card.
        metrics = run.save(calibrated(trainer))

    # 7. Push. Of several processes, only the first has saved a model.
    if metrics:
        print(result_text(metrics, corpus.description), flush=True)
        if target:
            push(output, target)


if __name__ == "__main__":
    with console():
        main()
