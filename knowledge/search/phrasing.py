"""Takes the phrasing of a shopper's question out of its vector, which leaves its topic.

An embedder finds "Do you gift wrap?" close to "Do you ship abroad?", since both ask a shop whether it does
something. That likeness lies along one direction, which questions without any topic reveal.
"""

from collections.abc import Callable, Sequence

import numpy as np

from knowledge.embedding.base import Vectors, unit_vectors

WITHOUT_TOPIC = (
    "Do you sell it?",
    "How much is it?",
    "Do you have any?",
    "Can I buy this from your shop?",
    "What is the price?",
    "Is it in stock?",
    "Do you offer that?",
    "Is there one?",
    "Can I get it?",
    "Shop có bán không?",
    "Giá bao nhiêu?",
    "Shop có không?",
    "Cửa hàng có dịch vụ này không?",
    "Còn hàng không shop?",
    "Có được không ạ?",
    "Mình muốn mua",
)

_directions: dict[tuple[str, int], Vectors] = {}


def without_phrasing(
    vector: Sequence[float], model: str, embed: Callable[[str], Sequence[float]]
) -> Sequence[float]:
    """Return a query's vector without its phrasing, or unchanged if `embed` fails.

    A process embeds the sample phrasings once for each model.
    """
    if not vector:
        return vector
    if (key := (model, len(vector))) not in _directions:
        phrasings = []
        for text in WITHOUT_TOPIC:
            phrasings.append(embed(text))
            if len(phrasings[-1]) != len(vector):
                return vector
        _directions[key] = unit_vectors(np.mean(phrasings, axis=0))
    direction = _directions[key]
    topic: list[float] = (np.array(vector) - (direction @ vector) * direction).tolist()
    return topic
