"""Inputs of the redactor. A size counts bytes, or else what the name does."""

import base64
import json
import random
from collections.abc import Callable

from odd.case import Case, Files

BYTES = 200_000
ITEMS = 10_000
SENTENCE = "then the miller asked Alice for 12 sacks of flour, and wrote it down. "


def repeated(text: str, size: int) -> str:
    return text * (size // len(text.encode()))


def word(index: int) -> str:
    return "".join("bcdfgklmnp"[int(digit)] for digit in str(index))


def lines(line: Callable[[int], str], count: int) -> str:
    return "".join(line(index) + "\n" for index in range(count))


def addresses(count: int) -> str:
    return lines(lambda index: f"{word(index)}@mail.example", count)


def han(size: int) -> str:
    return "".join(map(chr, random.Random(1).choices(range(0x4E00, 0x5E00), k=size // 3)))


def encoded(size: int) -> str:
    return base64.b64encode(random.Random(1).randbytes(size * 3 // 4)).decode()


def placeholders(count: int) -> tuple[str, list[dict[str, str]]]:
    entries = [{"placeholder": f"<SECRET_{i + 1}>", "text": word(i)} for i in range(count)]
    return " ".join(entry["placeholder"] for entry in entries), entries


def mapped(count: int) -> Files:
    text, entries = placeholders(count)
    header = {"format": "tamis-map", "version": 1}
    return {"in": text, "map": "\n".join(map(json.dumps, [header, *entries])) + "\n"}


def restoring(count: int) -> object:
    text, entries = placeholders(count)
    return {"text": text, "map": {"format": "tamis-map", "version": 1, "entries": entries}}


def chat(count: int) -> object:
    return {"messages": [{"role": "user", "content": SENTENCE + word(i)} for i in range(count)]}


def results(count: int, length: int, kinds: int = 1) -> object:
    spans = [
        {
            "entity_type": f"E{i % kinds}",
            "start": 4 * i,
            "end": 4 * i + length,
            "score": 1 / (i + 1),
        }
        for i in range(count)
    ]
    return {"text": "été " * count + " " * length, "analyzer_results": spans}


def file(name: str, size: int, content: Callable[[int], str], flags: str = "") -> Case:
    command = f"redact -f in {flags}"
    return Case(name, size, command, lambda size: {"in": content(size)})


def listed(name: str, flags: str, entry: Callable[[int], str]) -> Case:
    def files(count: int) -> Files:
        return {
            "in": lines(lambda i: f"Alice and {word(i)} mill", count),
            "list": lines(entry, count),
        }

    return Case(name, ITEMS, f"redact -f in {flags} list", files)


def post(name: str, size: int, route: str, body: Callable[[int], object]) -> Case:
    return Case(name, size, f"POST {route}", lambda size: {"body": json.dumps(body(size))})


def call(name: str, size: int, statements: str, content: Callable[[int], str]) -> Case:
    command = f"python text = open('in').read(); redactor = tamis.Redactor(); {statements}"
    return Case(name, size, command, lambda size: {"in": content(size)})


def run_of(text: str) -> Case:
    return file(f"A run of {text!a}", BYTES, lambda size: repeated(text, size))


def prose(size: int) -> str:
    return repeated(SENTENCE, size)


def c_call(name: str, size: int, texts: str, content: Callable[[int], str]) -> Case:
    return Case(name, size, f"C {texts}", lambda size: {"in": content(size)})


def labelled(count: int) -> Files:
    record = {"text": SENTENCE, "spans": {"private_person: Alice": [[22, 27]]}}
    return {"in.jsonl": lines(lambda _: json.dumps(record), count)}


def labelled_at_length(count: int) -> Files:
    spans = [[6 * index, 6 * index + 5] for index in range(count)]
    return {"in.jsonl": json.dumps({"text": "Alice " * count, "spans": {"private_person": spans}})}


JSON, CSV = "--input-format json", "--input-format csv"
RUNS = ["a", " ", "\n", "7", "1 ", "-", "a.", "a@", "%41", "&amp;", "\\", "<A_", "\u0301", "😀"]
RUNS += ["Alice ", "password=", "http://", "-----BEGIN PRIVATE KEY-----\n", "\x1b[0m"]

TEXTS = [
    file("One endless line", BYTES, prose),
    file("One endless line, listed", BYTES, prose, "--format json --offsets utf16"),
    file("Han without spaces", BYTES, han),
    file("Base64", BYTES, encoded),
    *map(run_of, RUNS),
    file("A pattern that looks far ahead", BYTES // 10, lambda size: "a" * size, "--pattern a*b|a"),
    file("Windows of 4 tokens", BYTES, prose, "--n-ctx 4"),
    file("Addresses alone", ITEMS, addresses),
    file("Addresses, with a map", ITEMS, addresses, "--map map"),
    file("Names alone", ITEMS, lambda n: lines(lambda i: f"Alice Mac{word(i)},", n)),
    Case("Placeholders restored", ITEMS, "restore -f in --map map", mapped),
    listed("Entries of a deny list", "--deny-file", word),
    listed("Entries of an allow list", "--allow-file", lambda i: f"Alice {word(i)}"),
]

DOCUMENTS = [
    file(
        "One-word records", 10 * ITEMS, lambda n: lines(lambda i: f'{{"a":"{word(i)}"}}', n), JSON
    ),
    file("Separate records", ITEMS, lambda n: lines(lambda i: f'{{"text":"{i}"}}', n), "--jsonl"),
    file("One JSON string", BYTES, lambda size: json.dumps([prose(size)]), JSON),
    file("One escaped JSON string", BYTES, lambda size: json.dumps([han(size // 2)]), JSON),
    file("JSON in a string", ITEMS, lambda n: json.dumps([json.dumps(["Alice"] * n)]), JSON),
    file("Keys of one object", ITEMS, lambda n: json.dumps({word(i): i for i in range(n)}), JSON),
    file("Values 999 deep", ITEMS, lambda n: '{"a":' * 998 + str([1] * n) + "}" * 998, JSON),
    file("Columns", ITEMS, lambda n: lines(lambda _: ",".join(map(word, range(n))), 2), CSV),
    file("Rows", ITEMS, lambda n: "name,id\n" + lines(lambda i: f"Alice,{i}", n), CSV),
    file("One cell", BYTES, lambda size: 'a,b\n1,"' + repeated('Bob ""x"",\n', size) + '"', CSV),
    file("Turns of a chat", ITEMS // 4, lambda n: json.dumps(chat(n)), "--input-format chat"),
    Case("Labelled records", ITEMS // 4, "eval in.jsonl", labelled),
    Case("Labelled spans of one record", ITEMS, "eval in.jsonl", labelled_at_length),
    Case("Files", 500, "redact -f in -o out", lambda n: {f"in/{i}": SENTENCE for i in range(n)}),
]

REQUESTS = [
    post("One text", BYTES, "/v1/anonymize", lambda size: {"text": prose(size)}),
    post("Texts", ITEMS, "/v1/detect", lambda n: {"texts": list(map(word, range(n)))}),
    post("Turns of a chat", ITEMS // 4, "/v1/anonymize", chat),
    post("Addresses", ITEMS, "/v1/anonymize", lambda n: {"text": addresses(n), "reversible": True}),
    post("Placeholders", ITEMS, "/v1/restore", restoring),
    post("A stream", BYTES, "/v1/stream", prose),
    post(
        "Addresses for Presidio",
        ITEMS,
        "/analyze",
        lambda n: {"text": addresses(n), "language": "en"},
    ),
    post(
        "Texts for Presidio", ITEMS, "/analyze", lambda n: {"text": ["Alice"] * n, "language": "en"}
    ),
    post("Results side by side", ITEMS, "/anonymize", lambda n: results(n, 3)),
    post("Results that overlap", ITEMS, "/anonymize", lambda n: results(n, 40, kinds=n)),
]

FOLLOW = "[*redactor.stream(map(''.join, zip(*[open('in')] * 200)), follow=True)]"
CALLS = [
    call("One text", BYTES, "redactor.redact(text)", prose),
    call("Addresses found", ITEMS, "redactor.detect(text)", addresses),
    call("A list of texts", ITEMS, "redactor.redact(text.split())", addresses),
    call("One call a text", ITEMS // 10, "[*map(redactor.redact, text.split())]", addresses),
    call("Addresses followed, 200 a pause", ITEMS, FOLLOW, addresses),
    call("A stream of letters", BYTES // 10, "[*redactor.stream(iter(text))]", prose),
]

C_CALLS = [
    c_call("One text", BYTES, "[open('in').read()]", prose),
    c_call("Han without spaces", BYTES, "[open('in').read()]", han),
    c_call("Addresses in one text", ITEMS, "[open('in').read()]", addresses),
    c_call("An array of texts", ITEMS, "open('in').read().split()", addresses),
]
