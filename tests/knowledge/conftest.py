from tests.knowledge.workers import embedder, work

__all__ = ["embedder", "work"]
