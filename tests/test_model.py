import json
import subprocess
import sys

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, Trainer, TrainingArguments, pipeline

import configuration_omt
import tiny
from configuration_omt import ALL_PAIRS
from dataset_script import omt_dataset as builder
from modeling_omt import fitting_loss
from omt import OmtConfig, OmtForMotiveLevel, scheme
from omt.inference.model import packed
from omt.inference.model.checkpoints import open_model
from omt.inference.model.tokenization import encode, fold_case

families = pytest.mark.parametrize("family", [*tiny.FAMILIES, *tiny.OTHER_FAMILIES])


def opened(folder):
    network, tokenizer = open_model(str(folder))
    return network, tokenizer(tiny.TEXTS, padding=True, return_tensors="pt")


@families
def test_saving_and_reloading_is_exact(family, untrained, tmp_path):
    network, batch = opened(untrained(family, interaction=True))
    network.save_pretrained(tmp_path / "again")
    again = OmtForMotiveLevel.from_pretrained(tmp_path / "again")
    assert again.config.codes == scheme.CODES
    assert torch.equal(again(**batch).logits, network(**batch).logits)
    assert (tmp_path / "again" / "modeling_omt.py").exists()
    assert (tmp_path / "again" / "configuration_omt.py").exists()


@families
def test_from_encoder_has_the_pre_trained_weights_in_training_mode(family, encoders):
    network = OmtForMotiveLevel.from_encoder(encoders[family])
    source = AutoModel.from_pretrained(encoders[family]).state_dict()
    for name, weight in network.encoder.state_dict().items():
        assert name.startswith("pooler") or torch.equal(weight, source[name])
    assert network.training and network.encoder.training


def test_a_plain_checkpoint_never_gives_a_random_encoder(encoders, tmp_path):
    with pytest.raises(ValueError, match="from_encoder"):
        OmtForMotiveLevel.from_pretrained(encoders["bert"])
    folder = tiny.save_encoder("bert", tmp_path / "holed")
    weights = load_file(folder / "model.safetensors")
    del weights["bert.encoder.layer.0.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(ValueError, match="lacks encoder weights"):
        OmtForMotiveLevel.from_encoder(folder)


def test_an_encoder_config_without_model_type_is_read_as_bert(tmp_path):
    path = tiny.save_encoder("bert", tmp_path / "old") / "config.json"
    path.write_text(
        json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "model_type"})
    )
    assert OmtForMotiveLevel.from_encoder(path.parent).config.get_text_config().model_type == "bert"


def test_over_30_pairs_the_loss_is_the_papers_two_cross_entropies(untrained):
    network, batch = opened(untrained(codes=ALL_PAIRS))
    pooled = network.encoder(**batch).pooler_output
    motives, levels = torch.tensor([1, 0, 4, 2]), torch.tensor([3, 0, 5, 0])
    entropy = torch.nn.functional.cross_entropy
    motive_loss = entropy(network.motive_head(pooled), motives)
    level_loss = entropy(network.level_head(pooled), levels)
    assert torch.allclose(
        network(**batch, labels=motives * 6 + levels).loss, motive_loss + level_loss
    )
    for labels in ("AAFL", "3152"):
        masks = torch.tensor([network.config.label_mask(label) for label in labels])
        head, names = (
            (network.motive_head, scheme.MOTIVES)
            if labels.isalpha()
            else (network.level_head, scheme.LEVELS)
        )
        expected = entropy(head(pooled), torch.tensor([names.index(label) for label in labels]))
        assert torch.allclose(network(**batch, labels=masks).loss, expected)


def test_unlabelled_rows_add_no_loss_and_no_nan():
    logits = torch.randn(3, 21, requires_grad=True)
    loss = fitting_loss(logits, torch.tensor([4, -100, -1]))
    loss.backward()
    assert torch.allclose(loss, -logits[0].log_softmax(0)[4])
    assert not logits.grad[1:].any()
    with pytest.raises(ValueError, match="past this model's 21 codes"):
        fitting_loss(logits, torch.tensor([21, 0, 0]))


@families
@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_the_packed_pass_gives_the_stock_logits_and_gradients(family, pooling, untrained):
    network, batch = opened(untrained(family, pooling=pooling))
    stock = network(**batch).logits
    ours = network.classify(packed.summaries(network, batch["input_ids"], batch["attention_mask"]))
    assert torch.allclose(ours, stock, atol=1e-5)
    table = network.get_input_embeddings().weight
    gradients = [torch.autograd.grad(logits.square().mean(), table)[0] for logits in (ours, stock)]
    assert torch.allclose(*gradients, atol=1e-3, rtol=1e-3)


def test_packed_dropout_has_the_stated_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = packed._dropout(torch.ones(999, 201), 0.1)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@families
def test_the_stock_pipeline_works_without_remote_code(family, untrained):
    folder = untrained(family)
    network, batch = opened(folder)
    found = pipeline("text-classification", model=str(folder))(tiny.TEXTS[0], top_k=None)
    expected = dict(zip(scheme.CODES, network(**batch).logits[0].softmax(0).tolist(), strict=True))
    assert {entry["label"]: entry["score"] for entry in found} == pytest.approx(expected, abs=1e-5)


def test_import_omt_registers_the_model_though_it_loads_no_torch(untrained):
    script = (
        "import sys, omt; assert 'torch' not in sys.modules\n"
        "from transformers import AutoModelForSequenceClassification as Auto\n"
        f"assert type(Auto.from_pretrained({str(untrained())!r})) is omt.OmtForMotiveLevel"
    )
    assert subprocess.run([sys.executable, "-c", script], stdin=subprocess.DEVNULL).returncode == 0


def stock_trainer(folder, output, partial=False, **arguments):
    network, tokenizer = open_model(str(folder))
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    rows = tiny.rows(people=1)[1:9]
    label = network.config.label_mask if partial else network.config.label2id.get
    data = Dataset.from_list(
        [{**tokenizer(r.text), "labels": label(r.label[: 2 - partial])} for r in rows]
    )
    settings = TrainingArguments(output, max_steps=1, use_cpu=True, save_strategy="no", **arguments)
    return Trainer(
        network,
        settings,
        train_dataset=data,
        eval_dataset=data,
        processing_class=tokenizer,
        compute_metrics=lambda output: {"columns": output.predictions.shape[1]},
    )


@pytest.mark.parametrize("partial", [False, True])
def test_a_stock_trainer_trains_and_evaluates(partial, untrained, tmp_path):
    trainer = stock_trainer(
        untrained(), tmp_path, partial, gradient_checkpointing=True, learning_rate=1e-3
    )
    before = trainer.evaluate()
    trainer.train()
    trainer.model.config.output_hidden_states = True
    after = trainer.evaluate()
    assert trainer.label_names == ["labels"]
    assert after["eval_columns"] == 21
    assert after["eval_loss"] < before["eval_loss"]


def test_gradient_accumulation_does_not_multiply_the_loss(untrained, tmp_path):
    folder = untrained()
    whole, parts = (
        stock_trainer(
            folder, tmp_path, per_device_train_batch_size=8 // n, gradient_accumulation_steps=n
        )
        .train()
        .training_loss
        for n in (1, 4)
    )
    assert parts == pytest.approx(whole, rel=1e-4)


def test_sdpa_is_the_default_and_eager_returns_attention(untrained):
    folder = untrained()
    network, batch = opened(folder)
    assert network.encoder.config._attn_implementation == "sdpa"
    eager = OmtForMotiveLevel.from_pretrained(folder, attn_implementation="eager")
    assert len(eager(**batch, output_attentions=True).attentions) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"codes": ["A1", "X9"]}, "not an OMT label"),
        ({"codes": ["A1", "A1"]}, "listed twice"),
        ({"format_version": 3}, "Upgrade"),
        ({"pooling": "max"}, "cls, mean"),
        ({"encoder_config": {"model_type": "gpt2"}}, "families"),
    ],
)
def test_bad_configurations_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        OmtConfig(**settings)


def test_the_standalone_files_agree_on_the_scheme():
    for module in (configuration_omt, builder):
        assert (module.MOTIVES, module.LEVELS, module.CODES) == (
            scheme.MOTIVES,
            scheme.LEVELS,
            scheme.CODES,
        )
    for label in (*scheme.CODES, *scheme.MOTIVES, *scheme.LEVELS):
        assert OmtConfig().label_mask(label) == [scheme.fits(code, label) for code in scheme.CODES]


def test_folding_case_finds_capitalised_words_and_survives_saving(encoders, tmp_path):
    cased = AutoTokenizer.from_pretrained(encoders["bert"])
    fold_case(cased).save_pretrained(tmp_path)
    folded = AutoTokenizer.from_pretrained(tmp_path)
    expected = cased("die Prüfung ist nervös").input_ids
    assert folded("die prüfung ist nervös").input_ids == expected
    assert folded("DIE PRÜFUNG Ist NERVÖS").input_ids == expected
    assert sorted(folded.get_vocab().values()) == sorted(cased.get_vocab().values())


def test_truncation_is_flagged_from_the_first_lost_token(encoders):
    tokenizer = AutoTokenizer.from_pretrained(encoders["bert"])
    texts = ["sie " * count for count in (8, 9, 500)]
    ids, cut = encode(tokenizer, texts, 10)
    assert cut == [False, True, True]
    assert ids == tokenizer(texts, truncation=True, max_length=10).input_ids
