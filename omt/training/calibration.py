"""Temperature scaling, written into the heads so that every export keeps it."""

import torch

from omt.metrics.calibration import fit_temperature
from omt.model.modeling_omt import OmtForMotiveLevel


def calibrate(model: OmtForMotiveLevel, logits: torch.Tensor, masks: torch.Tensor) -> float:
    """Divide the heads by the temperature that suits these dev rows best, and return it."""
    temperature = fit_temperature(logits.numpy(), masks.numpy())
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.split(".")[0].endswith("_head"):
                parameter.div_(temperature)
    return temperature
