"""Runs a Hugging Face model in this process, on ONNX Runtime."""

import ctypes
import fcntl
import json
import logging
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from console.errors import Refusal
from knowledge.embedding.base import Embedder, Vectors, unit_vectors
from knowledge.embedding.install import GRAPH, POOLING, REFUSED, TOKENIZER

log = logging.getLogger(__name__)

MAX_TOKENS = 128
INSTALL_SECONDS = 2 * 60 * 60


class LocalEmbedder(Embedder):
    def __init__(self, name: str, models: Path) -> None:
        self.model = name
        self.folder = models / f"hub-{quote(name.replace('/', '--'), safe='')}"
        self._encoder: Encoder | None = None
        self._used_at = 0.0
        self._loading = threading.Lock()

    def is_ready(self) -> bool:
        return self.folder.is_dir()

    def prepare(self) -> None:
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with Path(f"{self.folder}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not self.is_ready():
                    self._install(lock.fileno())
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Refusal(
                f"Could not install the search model in {self.folder.parent}: {error}. "
                "Check that folder's permissions and free space, and the connection."
            ) from error

    def embed(self, texts: Sequence[str], timeout: float = 0) -> Vectors:
        encoder = self._load()
        # One at a time: an int8 graph scales a batch as a whole, so neighbours would change a text's vector.
        return unit_vectors(np.stack([encoder.encode(text) for text in texts]))

    def unload(self, unused_seconds: float) -> None:
        with self._loading:
            if self._encoder and time.monotonic() - self._used_at >= unused_seconds:
                self._encoder = None
                _return_freed_memory()

    def _install(self, lock: int) -> None:
        draft = Path(f"{self.folder}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        # The child shares the lock, so that nobody clears its draft if it outlives this process.
        child = subprocess.run(
            [sys.executable, "-m", "knowledge.embedding.install", self.model, draft],
            cwd=Path(__file__).resolve().parents[2],
            pass_fds=[lock],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=INSTALL_SECONDS,
        )
        if child.returncode == REFUSED:
            raise Refusal(child.stdout.strip())
        if child.returncode:
            log.error("Installing %s ended with %s: %s", self.model, child.returncode, child.stderr[-2000:])
            raise Refusal(
                f"The search model {self.model} could not be installed. Check the connection, and that "
                "2 GB each of memory and disk are free. The log has the details."
            )
        draft.rename(self.folder)

    def _load(self) -> "Encoder":
        with self._loading:
            if self._encoder is None:
                if not self.is_ready():
                    raise Refusal("The search model is not downloaded yet. Keyword search works meanwhile.")
                try:
                    self._encoder = Encoder(self.folder)
                except Exception as error:  # Both libraries raise classes that derive only from Exception.
                    raise Refusal(
                        f"The search model cannot be loaded. Delete {self.folder} to install it again."
                    ) from error
                _return_freed_memory()
            self._used_at = time.monotonic()
            return self._encoder


def _return_freed_memory() -> None:
    """Hand freed blocks back to the system. glibc would keep hundreds of megabytes of them."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class Encoder:
    """A loaded model. Threads may share it; each call uses one core."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self.inputs = [given.name for given in self.session.get_inputs()]
        pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
        self.pooled_tokens = slice(1 if pooling.get("pooling_mode_cls_token") else None)

    def encode(self, text: str) -> Vectors:
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self.session.run(None, {name: feed[name] for name in self.inputs})[0][0]
        return np.asarray(tokens[self.pooled_tokens].mean(axis=0), dtype=np.float32)
