import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from safetensors.numpy import save
from tokenizers import Tokenizer, models, pre_tokenizers

from console.errors import Refusal
from console.home import cache_folder
from knowledge import embedding
from knowledge.embedding.local import LocalEmbedder
from knowledge.embedding.remote import RemoteEmbedder
from tests.servers.embeddings import Endpoint, Hub, serve

VOCABULARY = ["?", "green", "tea", "black", "coffee", "pot"]
WIDTH, HEADS, LAYERS = 32, 4, 2
CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "layer_norm_eps": 1e-12,
}


def random_weights():
    random = np.random.default_rng(0)
    square = (WIDTH, WIDTH)
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    shapes |= {f"embeddings.{name}_embeddings": (128, WIDTH) for name in ("word", "position", "token_type")}
    layer = {f"attention.{name}": square for name in ("self.query", "self.key", "self.value", "output.dense")}
    layer |= {"intermediate.dense": (64, WIDTH), "output.dense": (WIDTH, 64)}
    layer |= {"attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
    shapes |= {f"encoder.layer.{n}.{name}": shape for n in range(LAYERS) for name, shape in layer.items()}
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]).astype(np.float32)
    return weights


def reference(text):
    """BERT's token vectors, in full precision."""
    w = random_weights()

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    ids = [VOCABULARY.index(word) for word in text.split()]
    x = w["embeddings.word_embeddings.weight"][ids] + w["embeddings.position_embeddings.weight"][: len(ids)]
    x = norm(x + w["embeddings.token_type_embeddings.weight"][0], "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{part}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
        mixed = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(len(ids), -1)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm")
        wide = dense(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = norm(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    return x


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(VOCABULARY)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    with serve(Hub()) as hub:
        hub.files = {
            "tokenizer.json": tokenizer.to_str().encode(),
            "config.json": json.dumps(CONFIG).encode(),
            "model.safetensors": save(random_weights()),
        }
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN", "made-up-for-this-test")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield hub


@pytest.fixture
def endpoint():
    with serve(Endpoint()) as endpoint:
        yield endpoint


def test_a_model_without_an_onnx_file_is_built_once_and_agrees_with_numpy(hub, tmp_path):
    embedders = [LocalEmbedder("test/tiny", tmp_path) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(LocalEmbedder.prepare, embedders))

    texts = ["green tea pot", "pot tea green", "coffee", "black coffee tea green green pot"]
    vectors = embedders[0].embed(texts)
    for text, vector in zip(texts, vectors, strict=True):
        assert cosine(vector, reference(text).mean(0)) > 0.999
    assert cosine(vectors[0], vectors[2]) < 0.99
    assert (embedders[1].embed(texts[:1])[0] == vectors[0]).all()
    assert embedders[0].embed(["tea " * 5000]).shape == (1, WIDTH)
    assert [name for method, name, _ in hub.requests if method == "HEAD"].count("model.safetensors") == 1
    assert not any("Authorization" in headers for _, _, headers in hub.requests)


def test_the_publishers_onnx_file_and_pooling_are_used(hub, tmp_path):
    built = LocalEmbedder("test/tiny", tmp_path)
    built.prepare()
    hub.files["onnx/model_quantized.onnx"] = (built.folder / "model.onnx").read_bytes()
    hub.files["1_Pooling/config.json"] = b'{"pooling_mode_cls_token": true}'
    del hub.files["model.safetensors"]

    published = LocalEmbedder("test/published", tmp_path)
    published.prepare()

    assert cosine(published.embed(["green tea pot"])[0], reference("green tea pot")[0]) > 0.999


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tokenizer.json", None, "Could not download tokenizer.json"),
        ("config.json", b'{"model_type": "mpnet"}', "only BERT models"),
        ("model.safetensors", b"cut off", "could not be installed"),
    ],
)
def test_a_failed_install_says_why_and_leaves_no_model(hub, tmp_path, file, content, message):
    hub.files = {name: data for name, data in {**hub.files, file: content}.items() if data}
    embedder = LocalEmbedder("test/tiny", tmp_path)

    with pytest.raises(Refusal, match=message):
        embedder.prepare()

    assert not embedder.is_ready()


def test_the_default_model_gives_the_cosines_that_its_publisher_states():
    embedder = LocalEmbedder("ibm-granite/granite-embedding-97m-multilingual-r2", cache_folder() / "models")
    embedder.prepare()
    song = (
        "Achy Breaky Heart is a country song written by Don Von Tress. Originally titled Don't Tell My Heart "
        "and performed by The Marcy Brothers in 1991."
    )
    questions = ["What is the tallest mountain in Japan?", "Wer hat das Lied Achy Breaky Heart geschrieben?"]
    assert embedder.embed(questions) @ embedder.embed([song])[0] == pytest.approx([0.6658, 0.9577], abs=0.01)


def test_a_query_never_starts_a_download(hub, tmp_path):
    with pytest.raises(Refusal, match="not downloaded yet"):
        LocalEmbedder("test/tiny", tmp_path).embed(["tea"])
    assert hub.requests == []


def test_a_damaged_model_names_the_folder_to_delete(tmp_path):
    embedder = LocalEmbedder("test/tiny", tmp_path)
    embedder.folder.mkdir()
    with pytest.raises(Refusal, match=r"Delete .*test--tiny"):
        embedder.embed(["tea"])


def test_the_real_model_puts_a_paraphrase_nearest():
    embedding.prepare()
    question, near, far = embedding.current().embed(["Can I get my money back?", "Refunds", "Teapot"])
    assert question @ near > question @ far + 0.2


def test_an_unused_model_gives_its_memory_back_and_loads_again():
    embedding.prepare()
    embedder, process = embedding.current(), psutil.Process()
    before = embedder.embed(["Teapot"])
    loaded = process.memory_info().rss
    embedder.unload(unused_seconds=3600)
    assert process.memory_info().rss > loaded - 10e6
    embedder.unload(unused_seconds=0)
    assert process.memory_info().rss < loaded - 10e6
    assert np.array_equal(embedder.embed(["Teapot"]), before)


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/embeddings"])
def test_an_endpoint_gets_its_key_and_its_vectors_come_back_in_order(endpoint, path):
    vectors = RemoteEmbedder("small", endpoint.url + path, "secret").embed(["tea", "coffee"])

    [(headers, body)] = endpoint.requests
    assert (headers["Authorization"], body["model"]) == ("Bearer secret", "small")
    assert cosine(vectors[0], endpoint.vector("tea")) == pytest.approx(1)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (401, b'{"error": "secret is wrong"}', "KEEPWORD_EMBEDDER_KEY"),
        (429, b"", "busy"),
        (404, b"", "names a model"),
        (200, b"<html>", "one vector for each"),
        (200, b'{"data": []}', "one vector for each"),
        (200, b'{"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}', "one vector for each"),
        (200, b'{"data": [{"embedding": [NaN]}, {"embedding": [1]}]}', "one vector for each"),
    ],
)
def test_a_failing_endpoint_gives_a_plain_message_without_the_key(endpoint, status, body, message):
    endpoint.reply = (status, body)
    with pytest.raises(Refusal, match=message) as refusal:
        RemoteEmbedder("small", f"{endpoint.url}/v1", "secret").embed(["tea", "coffee"])
    assert "secret" not in str(refusal.value)
