"""The layers of any encoder, whatever its family calls them."""

from torch import nn
from transformers import PreTrainedModel


def encoder_blocks(encoder: PreTrainedModel) -> list[list[nn.Parameter]]:
    """Each layer's parameters, lowest layer first. Empty if the layers share theirs (ALBERT)."""
    count = encoder.config.num_hidden_layers
    # Most families have one list of layers. XLM has a list for each part of a layer.
    stacks: dict[str, nn.ModuleList] = {}
    for name, module in encoder.named_modules():
        is_nested = any(name.startswith(f"{outer}.") for outer in stacks)
        if isinstance(module, nn.ModuleList) and len(module) == count and not is_nested:
            stacks[name] = module
    return [
        [parameter for part in parts for parameter in part.parameters()]
        for parts in zip(*stacks.values(), strict=True)
    ]
