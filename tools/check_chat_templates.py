"""Compare chat prompts with `apply_chat_template`, for a model and for further Jinja files.

Needs `transformers` and the `tamis` package. A refusal is listed; a different prompt fails.
Ids come from tokenizer.json as it stands: `AutoTokenizer` replaces SmolLM2's pre-tokenizer.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import tamis
from huggingface_hub import snapshot_download
from transformers import PreTrainedTokenizerFast

TURNS = [
    {"role": "system", "content": " Be brief.\n"},
    {"role": "user", "content": "Sift 125 g, Zoë 😀 {{ 7 * 7 }}\n\n"},
    {"role": "assistant", "content": "<think>\nHow fine?\n</think>\n\nDone. "},
    {"role": "user", "content": "\u00a0Again"},
]
CHATS = [TURNS[1:2], TURNS[:2], TURNS[1:], TURNS, [TURNS[1], TURNS[3]]]


def verdicts(model: tamis.LanguageModel, tokenizer: Any, template: str | None) -> Counter[str]:
    found: Counter[str] = Counter()
    for messages in CHATS:
        for thinking in (None, False, True):
            variables = {} if thinking is None else {"enable_thinking": thinking}
            try:
                expected = tokenizer.apply_chat_template(
                    messages, chat_template=template, add_generation_prompt=True, **variables
                )["input_ids"]
            except Exception:
                expected = None
            try:
                ids = model.tokenize(messages, thinking=thinking)
                found["equal" if ids == expected else "DIFFERENT"] += 1
            except tamis.Error as error:
                found["refused by both" if expected is None else str(error)] += 1
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("templates", nargs="*", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    source = Path(arguments.model)
    if not source.exists():
        patterns = ["*.json", "*.jinja", "*.safetensors"]
        source = Path(snapshot_download(arguments.model, allow_patterns=patterns))
    tokenizer = PreTrainedTokenizerFast.from_pretrained(source)
    results = {arguments.model: verdicts(tamis.LanguageModel(source), tokenizer, None)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in source.iterdir():
            if file.suffix != ".jinja":
                shutil.copy(file, folder)
        for path in arguments.templates:
            (folder / "chat_template.jinja").write_bytes(path.read_bytes())
            results[path.stem] = verdicts(tamis.LanguageModel(folder), tokenizer, path.read_text())
    for name, found in results.items():
        print(f"{name}: {dict(found)}")
    sys.exit(any("DIFFERENT" in found for found in results.values()))


if __name__ == "__main__":
    main()
