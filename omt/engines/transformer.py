"""A Coder that gives access to its torch model, to explain, export or distil it."""

from omt.engines.about import ModelInfo
from omt.engines.coder import Coder
from omt.engines.torch_engine import TorchEngine


class TransformerCoder(Coder):
    def __init__(self, engine: TorchEngine, about: ModelInfo) -> None:
        super().__init__(engine, about)
        self.folder, self.model = engine.folder, engine.model
        self.tokenizer, self.limit = engine.tokenizer, engine.limit
        self.logits, self.batches = engine.logits, engine.batches
        self.tokens, self.summaries = engine.tokens, engine.summaries
