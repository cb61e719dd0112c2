"""Writes SmolLM2's folder as a GGUF file of floats, for llama.cpp's own quantizer.

Usage: llama_gguf.py OUTPUT. It prints the folder.
"""

import importlib
import json
import re
import sys
from pathlib import Path
from typing import Any

gguf, hub, safetensors = map(
    importlib.import_module, ("gguf", "huggingface_hub", "safetensors.torch")
)

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def add_settings(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer: Any, tokenizer: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    special = {each["id"] for each in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [kinds.CONTROL if at in special else kinds.NORMAL for at in range(len(ids))]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])


def main(output: str) -> None:
    folder = Path(hub.snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    print(folder)
    if Path(output).exists():
        return
    config, tokenizer = (
        json.loads((folder / f"{n}.json").read_bytes()) for n in ("config", "tokenizer")
    )
    writer = gguf.GGUFWriter(f"{output}.part", "llama")
    add_settings(writer, config)
    add_tokenizer(writer, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    depth = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in safetensors.load_file(folder / "model.safetensors").items():
        # llama.cpp rotates neighbours, where Hugging Face rotates the two halves of a head.
        is_rotated = re.search(r"[qk]_proj", name)
        rows = tensor.unflatten(0, (-1, 2, depth // 2)).transpose(1, 2) if is_rotated else tensor
        writer.add_tensor(
            names.get_name(name, (".weight",)), rows.reshape(tensor.shape).float().numpy()
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    Path(f"{output}.part").rename(output)


if __name__ == "__main__":
    main(sys.argv[1])
