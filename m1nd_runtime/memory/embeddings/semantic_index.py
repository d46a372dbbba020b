"""A store's vectors: keeping them current, and feeding each namespace's Mind."""

import base64
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.errors import InvalidInput, StateError
from m1nd_runtime.memory.embeddings.embedders import MODEL_VARIABLE, Embedder, EmbedderFailed
from m1nd_runtime.memory.embeddings.endpoints import BRIEF_WAIT, LONG_WAIT
from m1nd_runtime.memory.embeddings.mind import Mind
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.storage.store import Filter, MemoryStore
from m1nd_runtime.redaction import redact

_SLOTS = 64
_BATCH = 32
CATCH_UP = 256
"""One call embeds at most this many memories in passing. `m1nd memory embed` does the rest."""


class Embedding(NamedTuple):
    model: str
    """The name includes the width, so that vectors of different models are never compared."""
    vector: Sequence[float]


@dataclass(frozen=True)
class Familiarity:
    namespace: str
    familiarity: float
    maturity: float


class SemanticIndex:
    """A store's vectors, for one call. After a failure it says so once, and gives nothing more."""

    def __init__(self, embedder: Embedder, store: MemoryStore, notify: Callable[[str], None]) -> None:
        self._embedder = embedder
        self._store = store
        self._notify = notify
        self._model: str | None = None
        self.failure: str | None = None
        self.refused: list[str] = []
        """The ids of the memories that the embedder refuses at any length."""
        self.wait = BRIEF_WAIT

    def embed(self, *texts: str) -> list[Embedding]:
        """Give an embedding for each text, or none at all.

        What a write leaves out, `catch_up` does singly.
        """
        embeddings = self._embed(texts)
        return list(embeddings.values()) if len(embeddings) == len(texts) else []

    def _embed(self, texts: Sequence[str]) -> dict[int, Embedding]:
        """Give the embeddings by the position of their text."""
        embeddings = {}
        if self.failure is None:
            try:
                vectors = self._embedder.embed([redact(text) for text in texts], self.wait)
                for position, vector in enumerate(vectors):
                    if vector:
                        self._model = f"{self._embedder.name}/{len(vector)}"
                        embeddings[position] = Embedding(self._model, vector)
            except EmbedderFailed as error:
                self.failure = str(error)
                self._notify(
                    f"Embeddings are unavailable: {error}. Memory works by words until they are back."
                )
        return embeddings

    def model(self) -> str | None:
        """Only an answer shows an endpoint's width."""
        if self._model is None:
            self.embed("width")
        return None if self.failure else self._model

    def keep(self, pairs: Sequence[tuple[Memory, Embedding]]) -> None:
        minds: dict[str, Mind] = {}
        with self._store.writing():
            current = self._store.get(memory.id for memory, _ in pairs)
            for memory, (model, vector) in pairs:
                # Another process may have changed it, or embedded it, in the meantime.
                if current[memory.id].wording == memory.wording and not self._store.vectors(
                    [memory.id], model
                ):
                    self._store.put_vector(memory.id, model, vector)
                    name = f"mind:{model}:{memory.namespace}"
                    minds[name] = minds.get(name) or self._mind(name, len(vector))
                    minds[name].update(vector)
            for name, mind in minds.items():
                self._store.set_setting(name, base64.b64encode(mind.to_bytes()).decode())

    def catch_up(self, most: int | None = CATCH_UP) -> tuple[int, int]:
        """Embed what has no vector by this model. Gives how many were done, and how many are left."""
        model = self.model()
        ids, left = self._store.without_vector(model or "", self._store.size() if most is None else most)
        done, started = 0, time.monotonic()
        for start in range(0, len(ids) if model else 0, _BATCH):
            found = self._store.get(ids[start : start + _BATCH])
            batch = [found[each] for each in ids[start : start + _BATCH]]
            embeddings = self._embed([memory.wording for memory in batch])
            if self.failure:
                break
            self.refused += [memory.id for position, memory in enumerate(batch) if position not in embeddings]
            try:
                self.keep([(batch[position], embedding) for position, embedding in embeddings.items()])
            except StateError as error:
                self._notify(f"New vectors could not be kept. {error}")
                break
            done += len(embeddings)
            # A server that makes every batch wait must not hold up the call that this is done in passing.
            if most is not None and time.monotonic() - started > self.wait:
                break
        return done, left - done

    def near(self, memory: Memory, wanted: Filter, limit: int) -> dict[str, float]:
        """Give the cosines of the memories that are nearest to this one."""
        model = self.model()
        vector = self._store.vectors([memory.id], model).get(memory.id) if model else None
        found = self._store.nearest(model, vector, wanted, limit + 1) if model and vector else {}
        return {other: cosine for other, cosine in found.items() if other != memory.id}

    def familiarity(self, query: Embedding, namespace: str | None) -> Familiarity | None:
        """Ask this namespace's Mind, or else the one that knows the query best."""
        prefix = f"mind:{query.model}:"
        found = []
        for name in [namespace] if namespace else self._store.settings(prefix):
            mind = self._mind(prefix + name, len(query.vector))
            found.append(Familiarity(name, mind.query(query.vector).confidence, mind.temporal().maturity))
        return max(found, key=lambda each: (each.familiarity, each.maturity), default=None)

    def _mind(self, name: str, width: int) -> Mind:
        mind = Mind(width, _SLOTS)
        if saved := self._store.settings(name).get(""):
            mind.load_bytes(base64.b64decode(saved))
        return mind


def embed_all(semantic_index: SemanticIndex | None) -> dict[str, object]:
    if semantic_index is None:
        raise InvalidInput(
            "Embeddings are off.", f"Set {MODEL_VARIABLE}, for example to Xenova/all-MiniLM-L6-v2."
        )
    semantic_index.wait = LONG_WAIT
    done, left = semantic_index.catch_up(None)
    if semantic_index.failure:
        raise StateError(
            f"Embeddings are unavailable: {semantic_index.failure}.",
            f"The {done} vectors made so far are kept; mend that and run this again.",
        )
    if refused := semantic_index.refused:
        raise StateError(
            f"{done} memories were embedded, and the server refused {len(refused)} even when cut short:"
            f" {', '.join(refused[:10])}.",
            "Those are still found by words. Its log has the reason; reword them and run this again.",
        )
    return {"model": semantic_index.model(), "embedded": done, "without_vector": left}
