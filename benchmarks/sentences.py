"""Real sentences on several topics, from libraries' docstrings, and their embeddings."""

import ast
import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np

USUAL = ["scipy", "numpy", "sklearn", "pandas"]
OTHERS = ["asyncio", "email", "distributed", "matplotlib"]
_SENTENCE = re.compile(r"(?<![^\s])[A-Z][a-z]+(?: [A-Za-z,'-]+){6,30}\.")
_MODEL = "Xenova/all-MiniLM-L6-v2"


def sentences_of(package, most=2500):
    found = set()
    for path in Path(find_spec(package).origin).parent.rglob("*.py"):
        if "tests" not in path.parts:
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module):
                    text = " ".join((ast.get_docstring(node) or "").split())
                    found.update(_SENTENCE.findall(text))
    return np.random.default_rng(0).permutation(sorted(found))[:most]


def embedded(sentences):
    """By all-MiniLM-L6-v2: the mean of the tokens' vectors, scaled to length 1."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Padding, Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_MODEL, "tokenizer.json")).compile()
    model = onnxruntime.InferenceSession(hf_hub_download(_MODEL, "onnx/model.onnx"))
    order = np.argsort([len(one) for one in sentences])
    vectors = np.empty((len(sentences), 384), np.float32)
    for rows in np.array_split(order, len(order) // 64 + 1):
        encoded = tokenizer.encode_batch(sentences[rows].tolist(), padding=Padding())
        ids = np.array([one.ids for one in encoded])
        mask = np.array([one.attention_mask for one in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[rows] = (model.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
