"""Fills a folder with a hub model's tokenizer and int8 ONNX graph.

Run as a child process, `python -m knowledge.embedding.install NAME FOLDER`: building takes a gigabyte
that a worker would never give back. It exits with REFUSED after printing a reason meant for a person.
"""

import platform
import shutil
import sys
from pathlib import Path

from console.errors import Refusal

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
POOLING = "pooling.json"
REFUSED = 3


def install(name: str, folder: Path) -> None:
    shutil.copyfile(_require(name, TOKENIZER), folder / TOKENIZER)
    if pooling := _download(name, "1_Pooling/config.json"):
        shutil.copyfile(pooling, folder / POOLING)
    if not (_build_modernbert(name, folder / GRAPH) or _copy_published(name, folder / GRAPH)):
        _build_bert(name, folder / GRAPH)


def _build_modernbert(name: str, target: Path) -> bool:
    """Build the graph if the model is a ModernBERT, whose vectors suffer when all of it is in int8."""
    from knowledge.embedding import modernbert

    stated = _download(name, "config.json")
    try:
        config = modernbert.Config.model_validate_json(stated.read_bytes() if stated else b"")
    except ValueError:
        return False
    modernbert.build(config, _require(name, "model.safetensors"), target)
    return True


def _copy_published(name: str, target: Path) -> bool:
    arm = platform.machine() in ("aarch64", "arm64")
    for file in ("model_qint8_arm64.onnx" if arm else "model_quint8_avx2.onnx", "model_quantized.onnx"):
        if published := _download(name, f"onnx/{file}"):
            shutil.copyfile(published, target)
            return True
    return False


def _build_bert(name: str, target: Path) -> None:
    from knowledge.embedding import bert

    try:
        config = bert.Config.model_validate_json(_require(name, "config.json").read_bytes())
    except ValueError:
        raise Refusal(
            f"{name} has no int8 ONNX file, and only BERT models can be converted. "
            "Set KEEPWORD_EMBEDDER to another model, or serve this one at KEEPWORD_EMBEDDER_URL."
        ) from None
    bert.build(config, _require(name, "model.safetensors"), target)


def _require(name: str, file: str) -> Path:
    if path := _download(name, file):
        return path
    raise Refusal(
        f"Could not download {file} of the search model {name}. "
        "Check the connection to huggingface.co and the name in KEEPWORD_EMBEDDER."
    )


def _download(name: str, file: str) -> Path | None:
    """Download a file of a model. None if the hub lacks it or is unreachable; a dropped download raises."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, token=False))
    except (errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError):
        return None


if __name__ == "__main__":
    try:
        install(sys.argv[1], Path(sys.argv[2]))
    except Refusal as refusal:
        print(refusal)
        sys.exit(REFUSED)
