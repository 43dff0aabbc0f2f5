"""What users expect of any transformers model."""

import json

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from torch.nn.functional import cross_entropy
from transformers import AutoModel, AutoTokenizer

import configuration_omt
import tiny
from modeling_omt import fitting_loss
from omt import OmtForMotiveLevel, load, scheme
from omt.inference.model.blocks import encoder_blocks
from omt.inference.model.packed import summaries
from omt.inference.model_info import MODEL_FORMAT

LABELS = torch.tensor([3, 0, 20, 7])


def opened(folder, **options):
    batch = AutoTokenizer.from_pretrained(folder)(tiny.TEXTS, padding=True, return_tensors="pt")
    return OmtForMotiveLevel.from_pretrained(folder, **options), batch


@pytest.fixture
def logits():
    return torch.randn(4, 21, generator=torch.Generator().manual_seed(0))


def test_a_column_of_indices_is_read_as_indices(logits):
    for labels in (LABELS, LABELS[:, None], LABELS[:, None].float()):
        assert torch.allclose(fitting_loss(logits, labels), cross_entropy(logits, LABELS))


def test_soft_labels_give_the_cross_entropy_even_beside_masks(logits):
    soft = logits.flip(0).softmax(-1)
    assert torch.allclose(fitting_loss(logits, soft), cross_entropy(logits, soft))
    mixed = torch.stack([soft[0], (torch.arange(21) < 5).float(), torch.full((21,), -100.0)])
    expected = cross_entropy(logits[0], soft[0]) - logits[1].softmax(0)[:5].sum().log()
    assert torch.allclose(fitting_loss(logits[:3], mixed), expected / 2)


@pytest.mark.parametrize("labels", [torch.ones(4, 5), torch.full((4,), 0.5)])
def test_labels_of_another_form_are_refused(labels, logits):
    with pytest.raises(ValueError, match="a row of 21 probabilities"):
        fitting_loss(logits, labels)


def test_the_output_offers_the_two_heads(untrained):
    network, batch = opened(untrained())
    output = network(**batch)
    assert (output.motive_logits.shape, output.level_logits.shape) == ((4, 5), (4, 6))
    for column, code in enumerate(scheme.CODES):
        motive, level = scheme.MOTIVES.index(code[0]), int(code[-1])
        both = output.motive_logits[:, motive] + output.level_logits[:, level]
        assert torch.allclose(output.logits[:, column], both)
    loss, logits = network(**batch, labels=LABELS, return_dict=False)
    assert torch.allclose(loss, cross_entropy(logits, LABELS))


def test_a_hook_on_a_head_changes_the_logits(untrained):
    network, batch = opened(untrained())
    before = network(**batch).logits
    network.level_head.register_forward_hook(lambda _, __, output: output + 2)
    assert torch.allclose(network(**batch).logits, before + 2, atol=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_dynamic_quantisation_works(untrained):
    network, batch = opened(untrained(interaction=True))
    small = torch.ao.quantization.quantize_dynamic(network, {torch.nn.Linear})
    assert 0 < (small(**batch).logits - network(**batch).logits).abs().mean() < 0.1


def test_offloading_works(untrained, tmp_path):
    folder = untrained()
    network, batch = opened(folder)
    places = {"encoder": "cpu", "dropout": "cpu", "motive_head": "disk", "level_head": "disk"}
    offloaded, _ = opened(folder, device_map=places, offload_folder=tmp_path / "offload")
    assert offloaded.motive_head.weight.is_meta
    assert torch.allclose(offloaded(**batch).logits, network(**batch).logits)


@pytest.mark.parametrize(
    "settings",
    [
        {"target_modules": ["query", "value"]},
        {"target_modules": ["query"], "modules_to_save": ["motive_head", "level_head"]},
        {"target_modules": "all-linear"},
    ],
)
def test_lora_trains_saves_and_reloads_the_heads_too(settings, untrained, tmp_path):
    folder = untrained("xlm-roberta", interaction=True)
    start, batch = opened(folder)
    tuned = get_peft_model(opened(folder)[0], LoraConfig(task_type="SEQ_CLS", **settings))
    optimizer = torch.optim.SGD(tuned.parameters(), lr=0.1)
    tuned(**batch, labels=LABELS).loss.backward()
    optimizer.step()
    tuned.save_pretrained(tmp_path / "adapter")
    again = PeftModel.from_pretrained(opened(folder)[0], tmp_path / "adapter")
    assert torch.allclose(again(**batch).logits, tuned.eval()(**batch).logits, atol=1e-6)
    merged = again.merge_and_unload()
    for name in ("pooler", "motive_head", "level_head", "pair_head"):
        assert not torch.equal(getattr(merged, name).weight, getattr(start, name).weight), name


def test_loading_options_reach_the_encoder(untrained):
    folder = untrained()
    options = {"output_hidden_states": True, "output_attentions": True, "hidden_dropout_prob": 0.4}
    network, batch = opened(folder, dtype=torch.bfloat16, **options)
    output = network(**batch)
    assert (len(output.hidden_states), len(output.attentions)) == (3, 2)
    assert output.hidden_states[-1].dtype == torch.bfloat16
    assert network.encoder.embeddings.dropout.p == 0.4
    assert network(**batch, output_hidden_states=False).hidden_states is None
    assert (
        AutoModel.from_pretrained(folder, hidden_dropout_prob=0.3).encoder.embeddings.dropout.p
        == 0.3
    )


def test_an_encoder_saved_in_half_precision_starts_in_full(encoders, tmp_path):
    AutoModel.from_pretrained(encoders["bert"], dtype=torch.bfloat16).save_pretrained(tmp_path)
    network = OmtForMotiveLevel.from_encoder(tmp_path)
    assert {parameter.dtype for parameter in network.parameters()} == {torch.float32}


@pytest.mark.parametrize("family", tiny.OTHER_FAMILIES)
def test_any_encoder_trains_codes_and_reloads(family, encoders, omt, tmp_path):
    rows = tiny.rows(60, ("0", "A1", "M4"))
    tiny.write_rows(tmp_path / "lab.csv", rows)
    options = ("--epochs", 6, "--learning-rate", 0.004)
    omt("train", "--data", "lab.csv", "--encoder", encoders[family], "--output", "m", *options)
    *found, long = load("m").predict([*(row.text for row in rows), "sie ist froh " * 200])
    assert sum(p.code == row.label for p, row in zip(found, rows, strict=True)) > 0.8 * len(rows)
    assert "truncated" in long.flags


@pytest.mark.parametrize("family", [*tiny.FAMILIES, *tiny.OTHER_FAMILIES])
def test_an_encoders_blocks_are_found_in_order(family, encoders):
    encoder = OmtForMotiveLevel.from_encoder(encoders[family]).encoder
    for number, block in enumerate(blocks := encoder_blocks(encoder)):
        named = {id(p) for name, p in encoder.named_parameters() if f".{number}." in name}
        assert set(map(id, block)) == named
    assert len(blocks) == 2


def test_mean_pooling_ignores_padding_and_alone_raises_the_format(untrained):
    def stamp(folder):
        return json.loads((folder / "config.json").read_text())["format_version"]

    assert stamp(untrained()) == 1
    folder = untrained(pooling="mean")
    assert stamp(folder) == MODEL_FORMAT == configuration_omt.FORMAT_VERSION
    network, batch = opened(folder)
    alone = batch["input_ids"][1:2, :3]
    expected = network.classify(network.encoder(alone).last_hidden_state.mean(1))
    assert torch.allclose(network(**batch).logits[1], expected[0], atol=1e-5)
    coded = load(folder).predict(tiny.TEXTS[1:2])[0]
    assert coded.confidence == pytest.approx(expected.softmax(-1).max().item(), abs=1e-5)


def test_packed_attention_stays_in_full_precision_under_autocast(untrained, monkeypatch):
    network, batch = opened(untrained())
    attend, seen = torch.nn.functional.scaled_dot_product_attention, set()

    def spy(*arguments, **options):
        seen.add((result := attend(*arguments, **options)).dtype)
        return result

    expected = network(**batch).logits
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    with torch.autocast("cpu", torch.bfloat16):
        found = network.classify(summaries(network, batch["input_ids"], batch["attention_mask"]))
    assert seen == {torch.float32}
    assert torch.allclose(found.float(), expected, atol=0.1)
