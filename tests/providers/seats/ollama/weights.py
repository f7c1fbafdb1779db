"""A cut-down copy of a model, for prompts that the whole one would take minutes to read."""

import json
import re
import shutil
from pathlib import Path


def first_layer_only(source: Path, target: Path, *, context: int) -> Path:
    """Keeps the tokenizer and the chat template, so a server counts the same tokens."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.safetensors"))
    config = json.loads((source / "config.json").read_bytes())
    config |= {"num_hidden_layers": 1, "max_position_embeddings": context}
    (target / "config.json").write_text(json.dumps(config))

    index, data = {}, bytearray()
    with (source / "model.safetensors").open("rb") as file:
        tensors = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        origin = file.tell()
        for name, tensor in tensors.items():
            if not re.match(r"__metadata__|model\.layers\.[1-9]", name):
                start, end = tensor["data_offsets"]
                index[name] = tensor | {"data_offsets": [len(data), len(data) + end - start]}
                file.seek(origin + start)
                data += file.read(end - start)
    header = json.dumps(index).encode()
    (target / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)
    return target
