"""Turning text into vectors: with an ONNX model in this process, or at an endpoint."""

import json
import math
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from m1nd_runtime.errors import with_extra
from m1nd_runtime.memory.embeddings.endpoints import Api, Endpoint, EndpointFailed, InputRefused
from m1nd_runtime.memory.record import digest_of
from m1nd_runtime.memory.storage.vectors import unit

MODEL_VARIABLE = "M1ND_EMBED_MODEL"
URL_VARIABLE = "M1ND_EMBED_URL"
KEY_VARIABLE = "M1ND_EMBED_API_KEY"

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_CHARS = 4_000
_SHORT_CHARS = 100
"""No server refuses so short a text for its length."""
_MOST_IN_A_BATCH = 32
_API = Api(
    "/api/embed",
    "/embeddings",
    URL_VARIABLE,
    KEY_VARIABLE,
    timeout_seconds=60,
    smallest_request={"input": ["width"]},
)


class EmbedderFailed(Exception):
    """The message holds the cause and the way out. Memory goes on without vectors."""


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str], wait: float) -> Sequence[list[float] | None]:
        """Give vectors of unit length, and None for a text that is refused.

        A busy server gets `wait` seconds.
        """


def make_embedder(model: str, url: str) -> Embedder:
    return RemoteModel(model, url) if url else OnnxModel(model)


class OnnxModel:
    """A sentence-transformers model, by its name on the Hugging Face hub or in a folder."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._folder = Path(os.path.expanduser(model))

    @cached_property
    def name(self) -> str:
        # Other weights under the same name are another model, and the same ones in another folder are not.
        with open(self._loaded[0], "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(size // 2)
            return f"onnx-{digest_of(str(size), file.read(65536).hex(), length=10)}"

    def embed(self, texts: Sequence[str], wait: float) -> list[list[float]]:
        _, tokenizer, session, takes_first = self._loaded
        import numpy

        vectors = []
        try:
            # One at a time: on a CPU, padding a batch costs more than batching gains.
            for encoded in tokenizer.encode_batch([text[:_MAX_CHARS] for text in texts]):
                given = {
                    "input_ids": encoded.ids,
                    "attention_mask": encoded.attention_mask,
                    "token_type_ids": encoded.type_ids,
                }
                feed = {each.name: numpy.array([given[each.name]], "int64") for each in session.get_inputs()}
                output = session.run(None, feed)[0][0]
                vectors.append(
                    (output if output.ndim == 1 else output[0] if takes_first else output.mean(0)).tolist()
                )
        except Exception as error:  # ONNX Runtime's errors have no base of their own.
            raise EmbedderFailed(
                f"the model {self._model} does not embed text ({_first_line(error)})"
            ) from error
        return _checked(vectors, len(texts))

    @cached_property
    def _loaded(self) -> tuple[str, Any, Any, bool]:
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            weights = self._file(*_MODEL_FILES)
            # Set in the file's own terms, since the library's calls for it changed in its version 1.
            rules = json.loads(Path(self._file("tokenizer.json")).read_bytes())
            cut = {"max_length": _MAX_TOKENS, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
            tokenizer: Any = Tokenizer.from_str(json.dumps(rules | {"padding": None, "truncation": cut}))
            tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 3
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            pooling = Path(self._file("tokenizer.json")).parent / "1_Pooling/config.json"
            takes_first = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        except ImportError as error:
            raise EmbedderFailed(f"{error.name} is not installed; {with_extra('embeddings')}") from error
        except Exception as error:  # Neither library's errors have a base of their own.
            raise EmbedderFailed(
                f"the model {self._model} cannot be loaded ({_first_line(error)})"
            ) from error
        return weights, tokenizer, session, bool(takes_first)

    def _file(self, *names: str) -> str:
        if self._folder.is_dir() or self._folder.is_absolute() or self._model.startswith("."):
            for name in names:
                if (self._folder / name).is_file():
                    return str(self._folder / name)
            raise FileNotFoundError(f"there is no {names[-1]} in that folder")
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        # Once it is here, the hub is never asked again.
        for name in names:
            if isinstance(cached := try_to_load_from_cache(self._model, name), str):
                return cached
        found: dict[str, str] = {}
        for name in (*names, "1_Pooling/config.json"):
            if not found or name not in names:
                try:
                    found[name] = hf_hub_download(self._model, name)
                except EntryNotFoundError:
                    continue
        if found.keys().isdisjoint(names):
            raise FileNotFoundError(f"the hub cannot be reached, or has no {names[0]} for it")
        return next(iter(found.values()))


class RemoteModel:
    """Servers do not publish their limits, so they are learned from what is refused."""

    def __init__(self, model: str, url: str) -> None:
        self.name = model
        self._endpoint = Endpoint(_API, model, url)
        self._batch_size = _MOST_IN_A_BATCH
        self._refusals = 0

    def embed(self, texts: Sequence[str], wait: float) -> list[list[float] | None]:
        vectors: list[list[float] | None] = []
        while batch := [text[:_MAX_CHARS] for text in texts[len(vectors) : len(vectors) + self._batch_size]]:
            try:
                vectors += self._ask(batch, wait)
            except InputRefused:
                self._refusals += 1
                vectors += self._in_halves(batch, wait) if len(batch) > 1 else self._shortened(batch[0], wait)
        return vectors

    def _in_halves(self, batch: list[str], wait: float) -> list[list[float] | None]:
        half, refusals = math.ceil(len(batch) / 2), self._refusals
        vectors = self.embed(batch[:half], wait) + self.embed(batch[half:], wait)
        # If both halves passed whole, the fault was the batch's size and not one of its texts.
        if self._refusals == refusals:
            self._batch_size = min(self._batch_size, half)
        return vectors

    def _shortened(self, text: str, wait: float) -> list[list[float] | None]:
        """The start of a text stands for it, as with a local model."""
        return self.embed([text[: len(text) * 2 // 3]], wait) if len(text) > _SHORT_CHARS else [None]

    def _ask(self, texts: list[str], wait: float) -> list[list[float]]:
        try:
            body = self._endpoint.ask({"input": texts}, wait)
            if "embeddings" in body:
                return _checked(body["embeddings"], len(texts))
            rows = sorted(body["data"], key=lambda row: row.get("index", 0))
            return _checked([row["embedding"] for row in rows], len(texts))
        except InputRefused:
            raise
        except EndpointFailed as error:
            raise EmbedderFailed(str(error)) from None
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise EmbedderFailed(f"the answer from {URL_VARIABLE} holds no embeddings") from error


def _checked(vectors: list[list[float]], count: int) -> list[list[float]]:
    is_sound = len(vectors) == count and all(
        len(vector) == len(vectors[0]) > 0 and all(map(math.isfinite, vector)) for vector in vectors
    )
    if not is_sound:
        raise EmbedderFailed("the model gave vectors that are empty, uneven or not finite")
    return list(map(unit, vectors))


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
