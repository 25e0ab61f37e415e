"""The whole journey through the workbench, in Chromium. Set RETIN_SCREENSHOTS to a folder to keep pictures of it."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

import retin

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs chromium on the PATH")
expect.set_options(timeout=120_000)
MARKUP = "<img src=x onerror=window.hacked=1>.jpg"


@contextmanager
def serving(folder, program, *arguments, **environment):
    """Starts a server, and gives the address that it prints."""
    home = {
        name: str(folder / name) for name in ("JUPYTERLAB_WORKSPACES_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")
    }
    command = [Path(sys.executable).with_name(program), *arguments]
    with (
        open(folder / "server.log", "w") as log,
        subprocess.Popen(command, cwd=folder, env=os.environ | home | environment, stdout=log, stderr=log) as server,
    ):
        try:
            for _ in range(600):
                if found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+", (folder / "server.log").read_text()):
                    break
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.2)
            yield found[0]
        finally:
            server.terminate()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(
            viewport={"width": 1280, "height": 860}
        )
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture
def pictures(sample, tmp_path):
    folder = shutil.copytree(sample, tmp_path / "sample", ignore=shutil.ignore_patterns(".retin"))
    (folder / "tissue/9.jpg").rename(folder / MARKUP)
    shutil.copy(folder / "grass/0.jpg", folder / "grass/0 copy.jpg")
    return retin.index(folder).folder


def shoot(page, name):
    if folder := os.environ.get("RETIN_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def journey(page, pictures, cups, name):
    desk = page.locator(".rt")
    cards, summary, dialog = desk.locator(".rt-results .rt-card"), desk.locator(".rt-summary"), desk.locator("dialog")

    def done(action, *arguments):
        action(*arguments)
        expect(desk).to_have_attribute("aria-busy", "false")

    def press(text, where=desk):
        done(where.get_by_role("button", name=text).first.click)

    def only(text, count):
        done(desk.get_by_label("Filter by name").fill, text)
        expect(cards).to_have_count(count)

    def new_session(name):
        desk.get_by_label("New session").fill(name)
        done(desk.get_by_label("New session").press, "Enter")

    expect(cards).to_have_count(30)
    shoot(page, f"{name}-overview")
    only("onerror", 1)
    expect(cards).to_contain_text(MARKUP)
    assert page.evaluate("window.hacked") is None
    only("cat/0", 1)
    press("Yes", cards)
    only("", 30)
    press("No", cards.nth(10))  # the best picture that is not a cat
    expect(desk.locator(".rt-boundary")).to_contain_text(re.compile(r"\d+ matches"))
    question = desk.locator(".rt-questions .rt-card").last
    done(question.press, "n")
    done(cards.first.press, "ArrowRight")
    done(page.keyboard.press, "y")
    expect(summary).to_contain_text("2 yes and 2 no")
    shoot(page, f"{name}-results")
    done(page.keyboard.press, "u")
    expect(summary).to_contain_text("1 yes and 2 no")
    press("Next")
    expect(desk.get_by_label("Page")).to_have_value("2")
    done(cards.first.press, "Enter")
    press("Why this one?", dialog)
    expect(dialog).to_contain_text("Red raised the score")
    press("Close", dialog)
    with page.expect_download() as download:
        press("CSV")
    assert Path(download.value.path()).read_text().count("/cat/") == 10
    press("Copy")
    expect(desk.locator(".rt-error")).to_contain_text("name a folder")
    desk.get_by_label("Folder to copy into").fill("kept")
    press("Copy")
    assert f"{len(os.listdir(pictures.parent / 'kept'))} matches" in summary.inner_text()

    new_session("upload")
    desk.locator("input[type=file]").set_input_files(pictures / "CREDITS.txt")
    expect(desk.locator(".rt-error")).to_contain_text("cannot read 'CREDITS.txt'")
    desk.locator("input[type=file]").set_input_files(pictures / "retina/2.jpg")
    expect(cards.first).to_contain_text("retina/2.jpg")
    press("Duplicates")
    expect(cards.first).to_contain_text("group 1")
    press("Least typical")
    expect(cards).to_have_count(30)

    new_session("cups")
    done(desk.get_by_label("Sub-folder").select_option, "scenes")
    for n, (path, box) in enumerate(list(cups.items())[:2]):
        only(path.name, 1)
        done(cards.locator("img").click)
        if n:
            press("Pick regions", dialog)
        frame = dialog.locator("img").bounding_box()
        x0, y0, x1, y1 = (frame[axis] + value * frame["width"] / 320 for axis, value in zip("xyxy", box))
        if n:
            for share in 0.4, 0.9:
                done(page.mouse.click, (x0 + x1) / 2, y0 + share * (y1 - y0))
        else:
            page.mouse.move(x0, y0)
            page.mouse.down()
            page.mouse.move(x1, y1, steps=3)
            page.mouse.up()
        shoot(page, f"{name}-marking-{n}")
        press("Find this object", dialog)
        expect(dialog).to_be_hidden()
    only("", 30)
    expect(summary).to_contain_text("looking for an object")
    assert {caption[-6:] for caption in cards.locator("figcaption").all_inner_texts()[:6]} <= {
        path.name for path in cups
    }
    shoot(page, f"{name}-objects")
    with page.expect_download() as download:
        press("COCO")
    assert len(json.loads(Path(download.value.path()).read_text())["annotations"]) >= 6
    done(cards.nth(3).press, "Enter")
    press("Why this one?", dialog)
    shoot(page, f"{name}-why")
    press("Close", dialog)


def only_local(route, hosts):
    """Notes the host of a request, and lets it go only if that is this machine."""
    hosts.add(host := urlsplit(route.request.url).hostname)
    (route.continue_ if host == "127.0.0.1" else route.abort)()


def test_voila(page, pictures, cups):
    with serving(pictures.parent, "retin", "explore", "sample", "--no-browser") as address:
        hosts = set()
        page.route(re.compile("^http"), lambda route: only_local(route, hosts))
        page.goto(address)
        journey(page, pictures, cups, "voila")
        assert hosts == {"127.0.0.1"}
        with pytest.raises(HTTPError, match="403"):
            build_opener(ProxyHandler({})).open(
                address.partition("?")[0] + "api/kernels/" + "-".join("0" * n for n in (8, 4, 4, 4, 12))
            )
        page.set_viewport_size({"width": 400, "height": 900})
        page.goto(address + "&theme=dark")  # a new tab finds the saved session
        expect(page.locator(".rt-summary")).to_contain_text("matches from 1 yes and 2 no")
        assert page.locator(".rt").evaluate("desk => desk.scrollWidth <= desk.clientWidth && desk.clientWidth <= 400")
        assert page.locator(".rt").evaluate("desk => getComputedStyle(desk).backgroundColor") != "rgb(255, 255, 255)"
        shoot(page, "voila-narrow-dark")


def test_the_address_that_is_opened_works_whatever_kernels_there_are(page, pictures, tmp_path):
    (kernel := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "A", "language": "python"}))
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/o && mv {tmp_path}/o {tmp_path}/opened\n'
    )
    browser.chmod(0o755)
    shutil.copy(pictures / "cat/0.jpg", pictures / "newcomer.jpg")
    with serving(tmp_path, "retin", "explore", "sample", BROWSER=str(browser), JUPYTER_PATH=str(tmp_path / "jupyter")):
        for _ in range(600):
            if (tmp_path / "opened").exists():
                break
            page.wait_for_timeout(200)
        address = (tmp_path / "opened").read_text().strip()
        assert "token" not in address  # other users can read a command line
        page.goto(address)
        page.get_by_label("Filter by name").fill("newcomer")
        expect(page.locator(".rt-results .rt-card")).to_have_count(1)


def test_jupyterlab(page, pictures, cups):
    cell = nbformat.v4.new_code_cell("import retin\nretin.explore(retin.open('sample'))")
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}), pictures.parent / "try.ipynb"
    )
    offline = (
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    )
    with serving(pictures.parent, "jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", *offline) as address:
        page.goto(address.replace("/lab?", "/lab/tree/try.ipynb?"))
        expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
        for _ in range(30):  # while JupyterLab is starting, it may drop the keys
            page.locator(".jp-Cell .cm-content").first.click()
            page.keyboard.press("Control+Enter")
            page.wait_for_timeout(2000)
            if re.search(r"[*\d]", page.locator(".jp-InputPrompt").first.inner_text()):
                break
        journey(page, pictures, cups, "lab")
