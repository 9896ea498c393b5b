"""The example page, in headless Chromium."""

import pytest
from browser import serving, start_chromium
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

LIT_SHARE = """const dish = document.getElementById("dish");
    const { data } = dish.getContext("2d").getImageData(0, 0, dish.width, dish.height);
    const lit = data.filter((value, index) => index % 4 === 1 && value > 128);
    return lit.length * 4 / data.length;"""


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, name):
        return self.browser.find_element(By.ID, name)

    def wait(self, condition):
        WebDriverWait(self.browser, 60, poll_frequency=0.1).until(lambda _: condition())

    def lit_share(self):
        return self.browser.execute_script(LIT_SHARE)

    def edit(self, old, new):
        script = """const [graph, old, fresh] = arguments;
            graph.value = graph.value.replace(old, fresh);
            graph.dispatchEvent(new Event("input"));"""
        self.browser.execute_script(script, self["graph"], old, new)

    def choose(self, path):
        self["files"].clear()
        self["files"].send_keys(str(path))
        self.wait(lambda: self["report"].text not in ("", "Working…"))
        return self["report"].text


@pytest.fixture(scope="module")
def page(package):
    with serving(package) as url, start_chromium() as browser:
        browser.get(f"{url}/example/")
        yield Page(browser)
        assert not [line for line in browser.get_log("browser") if line["level"] == "SEVERE"]


def test_the_pattern_grows_and_follows_its_graph(page):
    page.wait(lambda: 0.05 < page.lit_share() < 0.9)
    page.edit("spread(u)", "spred(u)")
    page.wait(lambda: "spred" in page["graph-error"].text)
    page.edit("spred(u)", "spread(u)")
    page.wait(lambda: not page["graph-error"].text)

    page.edit("(feed + kill) * v", "2.0 * v")
    page.wait(lambda: page.lit_share() == 0)
    page.edit("steps = 10);", "steps = 1);")
    page.edit("0.5 * spread(v) + eaten - 2.0 * v", "0.0")
    page.wait(
        lambda: ActionChains(page.browser).click(page["dish"]).perform() or page.lit_share() > 0
    )


def test_a_worker_loads_and_times_a_model(page, data):
    assert "The first run took" in page.choose(data / "models/dtln_1.onnx")
    assert "input input_2 f32 [1, 1, 257]" in page["ports"].text
    assert "The first run took" in page.choose(data / "nnef/conv-q40-conv2d/model.nnef.tgz")
    assert page.choose(data / "nnef/cases.json").startswith("cases.json: ")
    assert not page["ports"].text
