"""A Coder that gives access to its torch model, to explain, export or distil it."""

from omt.inference.coder import Coder
from omt.inference.engines.torch_engine import TorchEngine
from omt.inference.model_info import ModelInfo


class TransformerCoder(Coder):
    def __init__(self, engine: TorchEngine, about: ModelInfo) -> None:
        super().__init__(engine, about)
        self.folder, self.model = engine.folder, engine.model
        self.tokenizer, self.limit = engine.tokenizer, engine.limit
        self.logits, self.batches = engine.logits, engine.batches
        self.encode, self.summaries = engine.encode, engine.summaries
