"""Importing this makes the Auto classes know the model, with no remote code."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from configuration_omt import OmtConfig
from modeling_omt import OmtForMotiveLevel

AutoConfig.register(OmtConfig.model_type, OmtConfig, exist_ok=True)
AutoModel.register(OmtConfig, OmtForMotiveLevel, exist_ok=True)
AutoModelForSequenceClassification.register(OmtConfig, OmtForMotiveLevel, exist_ok=True)
