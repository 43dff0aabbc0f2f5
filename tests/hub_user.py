"""What someone without omt-coder does with the published repositories. Prints what she sees."""

import json
import re
import sys

for module in ("omt", "modeling_omt", "configuration_omt"):
    sys.modules[module] = None  # importing it now fails

import datasets  # noqa: E402
import evaluate  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from huggingface_hub import DatasetCard, ModelCard  # noqa: E402
from transformers import AutoModel, Trainer, TrainingArguments, pipeline  # noqa: E402

datasets.config.USE_PARQUET_EXPORT = False  # it would ask a server other than the stand-in
repo, text = sys.argv[1:]


def run_blocks(card):
    blocks, names = re.findall(r"```python\n(.*?)```", card.text, re.DOTALL), {}
    for block in blocks:
        exec(block, names)
    return names


data = run_blocks(DatasetCard.load(f"{repo}-data"))["data"]
seen = {"sizes": data.num_rows, "labels": data["train"].features["label"].names}
for name, remote in ((repo, True), (f"{repo}-stock", False)):
    from_card = run_blocks(ModelCard.load(name))
    assert from_card["coder"](text * 200)[0]["label"] in from_card["tuned"].config.label2id
    coder = pipeline("text-classification", model=name, trust_remote_code=remote)
    seen[name] = {entry["label"]: entry["score"] for entry in coder(text, top_k=None)}
    before = coder.model.state_dict()
    before = {key: value.clone() for key, value in list(before.items())[-2:]}
    rows = (
        data["train"]
        .select(range(6))
        .map(coder.tokenizer, input_columns="text", fn_kwargs={"truncation": True})
    )
    settings = TrainingArguments(
        "tuned", max_steps=3, per_device_train_batch_size=2, save_strategy="no"
    )
    trainer = Trainer(coder.model, settings, train_dataset=rows, processing_class=coder.tokenizer)
    trainer.train()
    trainer.save_model(f"tuned-{remote}")
    again = pipeline("text-classification", model=f"tuned-{remote}", trust_remote_code=remote)
    after = again.model.state_dict()
    assert all(torch.equal(value, after[key]) for key, value in trainer.model.state_dict().items())
    assert not any(torch.equal(value, after[key]) for key, value in before.items())
    assert again(text)[0]["label"] in seen["labels"]
bare = AutoModel.from_pretrained(repo, trust_remote_code=True, output_attentions=True)
output = bare(**coder.tokenizer(text, return_tensors="pt"))
assert output.motive_logits.shape == (1, 5) and output.attentions[0].ndim == 4
seen["major"] = int(transformers.__version__.split(".")[0])
metric = evaluate.load(repo.replace("-", "_") + "_metric")
seen["f1"] = metric.compute(predictions=["A1", "0"], references=["A1", "A1"])["macro_f1"]
print(json.dumps(seen))
