import shutil

import numpy as np
import onnx
import pytest
from onnx.helper import make_node
from playwright.sync_api import sync_playwright

from tests.support.command import run_mo
from tests.support.onnx_models import make_model

HOSTILE = "</td><script>document.title='taken'</script><img src=x>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def open_report(browser, folder, length, *flags):
    nodes = [make_node("MatMul", ["x", "w"], ["t0"], name=HOSTILE)]
    nodes += [make_node("Sin", [f"t{i}"], [f"t{i + 1}"], name=f"step_{i}") for i in range(length)]
    model = make_model(nodes, {"x": np.zeros((1, 8), np.float32)}, [f"t{length}"], {"w": np.ones((8, 8), np.float32)})
    onnx.save(model, folder / "net.onnx")
    assert run_mo(folder / "net.onnx", "-o", folder, "--report", folder / "report.html", *flags).code == 0
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto((folder / "report.html").as_uri())
    assert events == [page.url]
    return page


@pytest.mark.parametrize("flag", ["--verify", "--analyze"])
def test_the_page_stands_alone_and_names_stay_text(flag, browser, tmp_path):
    page = open_report(browser, tmp_path, 3, flag)
    assert page.title().startswith("net: ")
    assert page.locator("#cost tbody td").first.inner_text() == HOSTILE
    assert page.locator("#verification .good").count() == (flag == "--verify")


def test_five_thousand_nodes_can_be_searched(browser, tmp_path):
    page = open_report(browser, tmp_path, 5000)
    page.fill("#search", "STEP_4321 sin")
    assert page.inner_text("#shown") == "1 of 5001"
    assert page.locator("#nodes tbody tr:visible td").first.inner_text() == "step_4321"
