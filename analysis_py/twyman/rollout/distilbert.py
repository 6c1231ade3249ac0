"""A DistilBERT token classifier in NumPy, which spares users the install of a tensor library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax


@dataclass(frozen=True)
class DistilBert:
    weights: Mapping[str, np.ndarray]
    layers: int
    heads: int

    def classify(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """For each text of token ids, every token's chance of each label."""
        # Texts lie end to end, so that no work goes on padding.
        starts = np.cumsum([len(text) for text in texts])[:-1]
        positions = np.concatenate([np.arange(len(text)) for text in texts])
        x = self.weights["distilbert.embeddings.word_embeddings.weight"][np.concatenate(texts)]
        x += self.weights["distilbert.embeddings.position_embeddings.weight"][positions]
        x = self._normalised(x, "distilbert.embeddings.LayerNorm")
        for number in range(self.layers):
            x = self._layer(x, starts, f"distilbert.transformer.layer.{number}")
        return np.split(softmax(self._linear(x, "classifier"), axis=1), starts)

    def _layer(self, x: np.ndarray, starts: np.ndarray, name: str) -> np.ndarray:
        parts = (np.split(self._linear(x, f"{name}.attention.{p}_lin"), starts) for p in "qkv")
        attended = np.concatenate(list(map(self._attend, *parts)))
        x = x + self._linear(attended, f"{name}.attention.out_lin")
        x = self._normalised(x, f"{name}.sa_layer_norm")
        hidden = self._linear(x, f"{name}.ffn.lin1")
        x = x + self._linear(hidden * ndtr(hidden), f"{name}.ffn.lin2")
        return self._normalised(x, f"{name}.output_layer_norm")

    def _attend(self, *parts: np.ndarray) -> np.ndarray:
        queries, keys, values = (p.reshape(len(p), self.heads, -1).swapaxes(0, 1) for p in parts)
        attention = softmax(queries @ keys.swapaxes(1, 2) / keys.shape[2] ** 0.5, axis=2)
        return (attention @ values).swapaxes(0, 1).reshape(parts[0].shape)

    def _linear(self, x: np.ndarray, name: str) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _normalised(self, x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-12)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]
