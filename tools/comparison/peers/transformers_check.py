"""Checks a build of examples/language_model against `transformers`, in float.

Usage: transformers_check.py MODEL BUILD TEXT. With a number in place of BUILD, it prints so many
tokens of the text, as JSON.
"""

import importlib
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

tokenizers = importlib.import_module("tokenizers")

AWKWARD = (
    "  It's 3.14159\t\u00bd\r\n\n caf\u00e9 cafe\u0301 \u7e54\u7269\u00a0\U0001f9f5<|im_end|>x  "
)
PROMPTS = ("The best way to learn C++ is", "Once upon a time, in a land far away,")
NEW_TOKENS = 64
TOLERANCE = 1e-3


def check(folder: str, build: Path, tokenizer: Any, text: str) -> None:
    def run(command: str, given: str, *options: str) -> str:
        words = [
            str(build / "language_model"),
            command,
            str(build / "weights.safetensors"),
            *options,
        ]
        return subprocess.run(
            words, input=given.encode(), capture_output=True, check=True
        ).stdout.decode()

    if (
        list(map(int, run("tokenize", text + AWKWARD).split()))
        != tokenizer.encode(text + AWKWARD).ids
    ):
        sys.exit("the tokens differ")
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    worst = 0.0
    for prompt in (*PROMPTS, text[:1500]):
        logits = model(torch.tensor([tokenizer.encode(prompt).ids])).logits[0, -1].detach()
        found = torch.tensor(list(map(float, run("logits", prompt).split())))
        worst = max(worst, float((found - logits).abs().max()))
    if not worst < TOLERANCE:
        sys.exit(f"the logits differ by {worst}")
    for prompt in PROMPTS:
        tokens = torch.tensor([tokenizer.encode(prompt).ids])
        greedy = model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=NEW_TOKENS,
            do_sample=False,
        )[0, tokens.shape[1] :]
        if (
            run("generate", prompt, "--tokens", str(NEW_TOKENS))
            != tokenizer.decode(greedy.tolist()) + "\n"
        ):
            sys.exit(f"the text after {prompt!r} differs")
    print(f"Tokens and greedy texts equal those of transformers. Logits are within {worst:.1e}.")


def main(folder: str, build: str, text_file: str) -> None:
    tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    text = Path(text_file).read_text()
    if build.isdecimal():
        print(json.dumps(text[: tokenizer.encode(text).offsets[int(build) - 1][1]]))
    else:
        check(folder, Path(build), tokenizer, text)


if __name__ == "__main__":
    main(*sys.argv[1:])
