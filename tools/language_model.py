"""What the benchmark of a language model needs: generating with a stateful IR, and its measure of accuracy."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from models import SMOLLM2

STATES = "past_*_0=present_*_key,past_*_1=present_*_value"
# By mode: the peer's flags, the most KL divergence, and the most megabytes.
MODES = {
    "int8-weights": (["--weight-format", "int8"], 0.004, 137),
    "int4-weights": (["--weight-format", "int4", "--group-size", "64"], 0.25, 88),
}
PEER = ["export", "openvino", "-m", SMOLLM2, "--task", "text-generation-with-past", "--disable-convert-tokenizer"]
PROMPT_TOKENS, NEW_TOKENS = 32, 32
_JUDGED_TOKENS = 512


@cache
def tokens() -> np.ndarray:
    """The beginning of the Apache licence."""
    from transformers import AutoTokenizer

    text = (Path(__file__).parent.parent / "LICENSE").read_text()
    return np.asarray(AutoTokenizer.from_pretrained(SMOLLM2)(text, return_tensors="np").input_ids[:, :_JUDGED_TOKENS])


class Decoder:
    def __init__(self, path: Path) -> None:
        import openvino

        self.request = openvino.compile_model(path, "CPU").create_infer_request()

    def step(self, ids: np.ndarray, seen: int) -> Any:
        """The logits for these tokens, after `seen` others."""
        if not seen:
            self.request.reset_state()
        total = seen + ids.shape[1]
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones((1, total), np.int64),
            "position_ids": np.arange(seen, total)[None],
            "beam_idx": np.zeros(1, np.int32),
        }
        return self.request.infer(feeds, share_outputs=True)[0]

    def generation(self) -> Callable[[], None]:
        """Reads a prompt, and then the next tokens one at a time."""

        def generate() -> None:
            self.step(tokens()[:, :PROMPT_TOKENS], 0)
            for seen in range(PROMPT_TOKENS, PROMPT_TOKENS + NEW_TOKENS):
                self.step(tokens()[:, seen : seen + 1], seen)

        return generate

    def divergence(self) -> float:
        """The mean KL divergence of its predictions from those of PyTorch in FP32."""
        want, got = _exact_log_probabilities(), _log_softmax(self.step(tokens(), 0))
        return float((np.exp(want) * (want - got)).sum(-1).mean())


@cache
def _exact_log_probabilities() -> np.ndarray:
    import torch
    from transformers import AutoModelForCausalLM

    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)(torch.tensor(tokens())).logits
    return _log_softmax(logits.numpy())


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))
