"""Times the redactor on a GPU beside `transformers` on the same one."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import tamis
import torch
import transformers
from common import shuffled_sentences, table

MODEL = "openai/privacy-filter"


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Peer:
    """In bf16, and timed on the forward pass alone: its tokenizing and decoding are free."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        self.model = transformers.AutoModelForTokenClassification.from_pretrained(
            MODEL, dtype=torch.bfloat16
        ).to(device)

    def ids_of(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def seconds(self, rows: list[list[int]]) -> float:
        ids = torch.tensor(rows, device=self.device)
        with torch.inference_mode():
            return seconds_of(lambda: self.model(ids).logits.cpu())

    def best_rate(self, ids: list[int]) -> float:
        """Its attention is quadratic, so it gets the text in windows, at its best batch."""
        rates = []
        for window, batch in ((512, 1), (512, 16), (512, 64), (2048, 4), (2048, 16)):
            if window * batch <= len(ids):
                rows = [ids[row * window : (row + 1) * window] for row in range(batch)]
                rates.append(window * batch / min(self.seconds(rows) for _ in range(3)))
        return max(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1_000_000, help="of the long text")
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--peer-device", default="cuda")
    arguments = parser.parse_args()

    peer = Peer(arguments.peer_device)
    sentences = shuffled_sentences()
    ids = peer.ids_of("\n".join(sentences))
    ids = (ids * (arguments.tokens // len(ids) + 1))[: arguments.tokens]
    text = peer.tokenizer.decode(ids)
    sentences = sentences[: arguments.sentences]

    def sentence_time(run: Callable[[str], float]) -> float:
        # The first round warms up.
        return [median(map(run, sentences)) for _ in range(2)][-1]

    their_time = sentence_time(lambda sentence: peer.seconds([peer.ids_of(sentence)]))
    their_rate = peer.best_rate(ids)
    rows = [["transformers", f"{their_time * 1e3:.2f}", f"{their_rate:,.0f}"]]

    def measure(redactor: tamis.Redactor) -> list[str]:
        def seconds(given: str) -> float:
            return seconds_of(partial(redactor.detect, given))

        own_time = sentence_time(seconds)
        rate = len(ids) / min(seconds(text) for _ in range(2))
        return [
            f"{own_time * 1e3:.2f} ({their_time / own_time:.1f}x)",
            f"{rate:,.0f} ({rate / their_rate:.1f}x)",
        ]

    for precision in ("balanced", "fast"):
        redactor = tamis.Redactor(MODEL, precision=precision, device="cuda", raw=True, cache_mb=0)
        rows.append([precision, *measure(redactor)])
    table(["", "A sentence, ms", "Long text, tokens a second"], rows)


if __name__ == "__main__":
    main()
