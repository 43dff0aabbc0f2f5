"""The entry point for Hugging Face Inference Endpoints. Needs only transformers."""

import json
from pathlib import Path
from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        config = json.loads((Path(path) / "config.json").read_text(encoding="utf-8"))
        self.coder = pipeline(
            "text-classification", model=path or ".", trust_remote_code="auto_map" in config
        )

    def __call__(self, data: dict[str, Any]) -> list[Any]:
        """`inputs` is a text or a list of texts. Each gives its codes, the most probable first.

        An empty text gives none, since an empty answer is not code 0.
        """
        inputs = data.get("inputs")
        texts = [inputs] if isinstance(inputs, str) else inputs
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise ValueError('Send {"inputs": "an answer"} or {"inputs": ["an answer", ...]}.')
        top_k = (data.get("parameters") or {}).get("top_k")
        results: list[Any] = [
            self.coder([text], top_k=top_k, truncation=True)[0] if text.strip() else []
            for text in texts
        ]
        return results[0] if isinstance(inputs, str) else results
