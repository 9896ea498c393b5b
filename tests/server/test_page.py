"""The page, in headless Chromium."""

import gzip

import pytest
from browser import start_chromium
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait
from tiny_language_models import oracle, reciting_weights, write_checkpoint

TEXT = "My name is Alice Smith, and my mail is alice@mail.example"


class Page:
    def __init__(self, browser, server):
        self.browser = browser
        browser.get_log("browser")
        browser.get(server.url)
        self.settle()

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self[selector].get_property("textContent")

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def wait(self, condition):
        WebDriverWait(self.browser, 120, poll_frequency=0.05).until(lambda _: condition())

    def settle(self):
        """Returns the result."""
        self.wait(lambda: "Working" not in self.text("#status"))
        return self.text("#result")

    def paste(self, text):
        """Returns what the page shows before any reply can have come."""
        script = """const get = (id) => document.getElementById(id);
            get("text").value = arguments[0];
            get("text").dispatchEvent(new Event("input"));
            return [get("found").textContent, get("result").textContent, get("copy").disabled];"""
        return self.run(script, text)

    def drop(self, name, content):
        script = """const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(arguments[1])], arguments[0]));
            document.dispatchEvent(new DragEvent("drop", {dataTransfer}));"""
        self.run(script, name, list(content))
        return self.settle()

    def choose(self, selector, choice):
        Select(self[selector]).select_by_visible_text(choice)
        return self.settle()

    def marks(self):
        marks = self.browser.find_elements(By.CSS_SELECTOR, "#found mark")
        return [(mark.get_attribute("data-label"), mark.text) for mark in marks]


@pytest.fixture(scope="module")
def browser():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(browser, server):
    return Page(browser, server)


def test_spans_are_coloured_by_label_and_switches_apply(page):
    page["#text"].send_keys(TEXT)
    assert page.settle() == "My name is <PRIVATE_PERSON>, and my mail is <PRIVATE_EMAIL>"
    assert page.marks() == [("person", "Alice Smith"), ("email", "alice@mail.example")]
    colours = [
        page[f"{place} [data-label={label}]"].value_of_css_property("background-color")
        for label in ("person", "email")
        for place in ("#found", "#labels")
    ]
    assert colours[0] == colours[1] != colours[2] == colours[3]

    assert "<PRIVATE_PERSON_1>" in page.choose("#action", "numbered")
    assert "is ***********," in page.choose("[aria-label='Action for private_person']", "mask")
    page["#labels [data-label=email]"].click()
    assert page.settle() == "My name is ***********, and my mail is alice@mail.example"

    page.browser.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite"]}
    )
    page["#copy"].click()
    page.wait(lambda: page.text("#copy") == "Copied")
    assert page.run("return navigator.clipboard.readText()") == page.text("#result")
    assert page.browser.get_log("browser") == []


def test_markup_stays_text(page):
    text = "😀 </pre><img src=x onerror='document.title=1'><b>&amp; alice@mail.example</b><script>"
    assert "<PRIVATE_EMAIL>" in page.drop("<img src=x>.txt", text.encode())
    assert page.text("#found") == text
    assert ("email", "alice@mail.example") in page.marks()
    assert page.text("#file-name") == "<img src=x>.txt"
    assert page.run("return document.querySelector('body :is(img, b, script)')") is None
    assert page.browser.title == "Tamis"


def test_a_result_goes_as_soon_as_it_is_stale(page):
    page.paste(TEXT)
    assert page.settle()
    assert page.paste("Write to bob@mail.example") == ["", "", True]
    assert page.settle() == "Write to <PRIVATE_EMAIL>"

    assert page.choose("#format", "json") == ""
    assert "JSON" in page.text("#error")
    assert not page["#copy"].is_enabled()
    assert page.choose("#format", "text") == "Write to <PRIVATE_EMAIL>"
    assert not page["#error"].is_displayed()


def test_newer_text_cancels_the_request_for_the_older(page, server):
    page.paste("Alice Smith wrote many lines.\n" * 4000)
    server.wait_until(lambda: server.metric("queue_bytes") > 0)
    page.paste("Write to bob@mail.example")
    assert page.settle() == "Write to <PRIVATE_EMAIL>"
    server.wait_until(lambda: server.metric("queue_bytes") == 0)
    assert page.text("#found") == "Write to bob@mail.example"
    assert page.text("#error") == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_keeps_its_format(page, tamis, tmp_path, encoding):
    content = '\ufeffname;note\r\nZoë Müller;"a ""b"""\r\n'
    (tmp_path / "People.CSV").write_bytes(content.encode(encoding))
    expected = tamis.raw_bytes("redact", "-f", "People.CSV").decode(encoding)
    assert "Zoë" not in expected
    page["#file"].send_keys(str(tmp_path / "People.CSV"))
    page.wait(lambda: page.text("#result"))
    assert page["#format"].get_property("value") == "csv"

    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page["#save"].click()
    saved = tmp_path / "redacted.csv"
    page.wait(lambda: saved.exists() and saved.stat().st_size > 0)
    assert saved.read_bytes() == expected.encode()


def test_a_file_that_is_not_text_is_refused_by_name(page):
    assert page.drop("empty.txt", b"") == page.text("#error") == ""
    files = {
        "PDF": b"%PDF-1.4\n(Alice Smith) Tj\n",
        "RTF": rb"{\rtf1 Alice Smith}",
        "PNG": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "gzip": gzip.compress(TEXT.encode()),
        "UTF-16": TEXT.encode("utf-16-le"),
        "not UTF-8": ("word " * 200 + "Zoë Müller").encode("latin-1"),
    }
    for words, content in files.items():
        assert page.drop("good.txt", TEXT.encode())
        assert page.drop("bad.txt", content) == ""
        assert "bad.txt" in page.text("#error")
        assert words in page.text("#error")
        assert page["#text"].get_property("value") == page.text("#found") == ""


def test_it_asks_for_a_key_only_if_the_service_does(page, browser, start_server):
    assert not page["#key"].is_displayed()
    page = Page(browser, start_server("--api-keys", "sesame"))
    page.paste(TEXT)
    page["#key"].send_keys("wrong\n")
    assert page.settle() == ""
    assert "refused" in page.text("#error")
    page["#key"].clear()
    page["#key"].send_keys("sesame\n")
    assert "<PRIVATE_PERSON>" in page.settle()
    assert not page["#key"].is_displayed()


def test_a_language_model_has_a_page_of_its_own(browser, start_server, tmp_path):
    ids = oracle().encode("<b>", add_special_tokens=False).ids
    model = write_checkpoint(tmp_path / "model", reciting_weights(ids))
    server = start_server("--model", model, "--threads", "1", "--api-keys", "k")
    server.wait_until(lambda: server.get("/ready").status == 200)
    page = Page(browser, server)
    page["#text"].send_keys("Hi")
    page["button"].click()
    assert page.settle() == ""
    assert "API key" in page.text("#error")
    page["#key"].send_keys("k\n")
    assert page.settle().startswith("<b>")
    assert page.text("#error") == ""
