"""The DINOv2 vision model. PyTorch and Transformers are imported only once it is used."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from retrieval.errors import MethodUnavailableError
from retrieval.imaging import Picture
from retrieval.texture.arrays import Floats

MODEL = "facebook/dinov2-small"
SIDE, PATCH, WIDTH = 168, 14, 384
POOLED_LAYER = 10
"""Its patch tokens say more about a surface than the last layer's, which favour objects."""

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_loading = threading.Lock()


def missing_extra() -> str | None:
    if find_spec("torch") and find_spec("transformers"):
        return None
    return (
        "The Deep method is not installed. In the Texsite folder, run "
        "“make deep”, then restart the site."
    )


def describe(pictures: Sequence[Picture]) -> Floats:
    """(N, 768): each picture's class token, then the mean of its valid patches' tokens."""
    side = SIDE // PATCH
    weights = np.ones((len(pictures), side, side), np.float32)
    for row, picture in enumerate(pictures):
        if (valid := picture.trimmed().weights(side, side)) is not None:
            weights[row] = valid
    weights = weights.reshape(len(pictures), 1, -1)
    token, patches = _tokens(pictures, SIDE, [POOLED_LAYER])
    return np.hstack([token, (weights @ patches)[:, 0] / weights.sum(axis=2)])


def patch_tokens(picture: Picture, count: int, layers: Sequence[int]) -> Floats:
    """A square picture as (count, count) tokens, with 384 numbers from each layer."""
    return _tokens([picture], count * PATCH, layers)[1].reshape(count, count, -1)


def _tokens(pictures: Sequence[Picture], side: int, layers: Sequence[int]) -> tuple[Floats, Floats]:
    with _loading:
        model = _model()
    import torch

    with torch.inference_mode():
        batch = torch.from_numpy(model_input(pictures, side)).to(model.device, model.dtype)
        output = model(batch, output_hidden_states=True)
        patches = torch.cat([model.layernorm(output.hidden_states[n]) for n in layers], -1)[:, 1:]
        return output.pooler_output.float().cpu().numpy(), patches.float().cpu().numpy()


def model_input(pictures: Sequence[Picture], side: int) -> Floats:
    """(N, 3, side, side), standardised as the model was trained."""
    images = (Image.fromarray(picture.trimmed().pixels) for picture in pictures)
    pixels = np.array([image.resize((side, side), Image.Resampling.BICUBIC) for image in images])
    return ((pixels - _MEAN) / _DEVIATION).transpose(0, 3, 1, 2)


def load(source: str = MODEL) -> Any:
    from transformers import AutoModel
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    return AutoModel.from_pretrained(source, use_safetensors=True, dtype="float32").eval()


@cache
def _model() -> Any:
    if problem := missing_extra():
        raise MethodUnavailableError(problem)
    import torch

    source = os.environ.get("TEXSITE_MODEL_DIR") or MODEL
    try:
        if source != MODEL and not Path(source).is_dir():
            raise NotADirectoryError(source)  # It would be taken for a name on the hub.
        model = load(source)
    except Exception as error:  # The hub, its HTTP client and the loader each have their own.
        raise MethodUnavailableError(
            f"The Deep method could not load its model from {source}. Check the connection "
            f"to huggingface.co, or set TEXSITE_MODEL_DIR to a folder with a copy of {MODEL}. "
            "The other methods still work."
        ) from error
    if model.config.model_type != "dinov2" or model.config.hidden_size != WIDTH:
        raise MethodUnavailableError(f"TEXSITE_MODEL_DIR must hold a copy of {MODEL}.")
    if torch.cuda.is_available():
        return model.to("cuda")
    # Without these instructions bfloat16 is emulated, and slower than float32.
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return model.to(torch.bfloat16) if native else model
