"""Drives the workbench in a browser. Set RETIN_SCREENSHOTS to a folder to keep pictures of each state."""

import csv
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

PATIENCE = 120_000  # milliseconds; the first run compiles
expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(folder, program, *arguments, **environment):
    """Starts a server, and gives it with the address that it prints."""
    home = {
        name: str(folder / name) for name in ("JUPYTERLAB_WORKSPACES_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")
    }
    command = [Path(sys.executable).with_name(program), *arguments]
    with (
        open(folder / "server.log", "w") as log,
        subprocess.Popen(command, cwd=folder, env=os.environ | home | environment, stdout=log, stderr=log) as server,
    ):
        try:
            for _ in range(2400):
                if found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+", (folder / "server.log").read_text()):
                    break
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.05)
            yield server, found[0]
        finally:
            server.terminate()


class Bench:
    """The workbench on a page. Each method does what a user would, and waits until the page has settled."""

    def __init__(self, page):
        self.page, self.root, self.hosts, self.errors = page, page.locator(".rt"), set(), []
        self.cards, self.questions = (self.root.locator(f".rt-{grid} .rt-card") for grid in ("results", "questions"))
        self.summary, self.canvas = self.root.locator(".rt-summary"), self.root.locator("canvas")
        page.set_default_timeout(PATIENCE)
        page.route(re.compile("^http"), self._only_local)
        page.on("pageerror", lambda error: "blob:http" in (error.stack or "") and self.errors.append(error.stack))

    def _only_local(self, route):
        self.hosts.add(host := urlsplit(route.request.url).hostname)
        (route.continue_ if host == "127.0.0.1" else route.abort)()

    def do(self, action, *arguments, **options):
        action(*arguments, **options)
        expect(self.root).to_have_attribute("aria-busy", "false")

    def visit(self, address):
        self.do(self.page.goto, address)

    def press(self, name, where=None, role="button"):
        self.do((where or self.root).get_by_role(role, name=name, exact=isinstance(name, str)).first.click)

    def tab(self, name):
        self.press(name, role="tab")

    def key(self, *keys):
        for key in keys:
            self.do(self.page.keyboard.press, key)

    def enter(self, label, text):
        self.root.get_by_label(label, exact=True).fill(text)
        self.key("Enter")

    def only(self, text):
        self.do(self.root.get_by_label("Filter by name").fill, text)

    def leave_the_grid(self):
        self.do(self.root.locator(".rt-title").hover)

    def names(self, cards=None):
        return [
            title.split(", ")[0] for title in (cards or self.cards).evaluate_all("all => all.map(one => one.title)")
        ]

    def number(self):
        """The figure that the side panel leads with."""
        return int(self.summary.inner_text().split()[0].replace(",", ""))

    def open(self, name):
        self.only(name)
        self.do(self.cards.first.press, "Enter")
        self.drawn()

    def drawn(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        expect(self.canvas).to_have_attribute("data-ready", "true")

    def on_screen(self, x, y):
        """Where a point of the viewer's picture is."""
        frame, scale = self.canvas.bounding_box(), float(self.canvas.get_attribute("data-scale"))
        across, down = map(float, self.canvas.get_attribute("data-centre").split(","))
        return (
            frame["x"] + frame["width"] / 2 + (x - across) * scale,
            frame["y"] + frame["height"] / 2 + (y - down) * scale,
        )

    def click(self, x, y):
        self.do(self.page.mouse.click, *self.on_screen(x, y))

    def drag(self, x0, y0, x1, y1):
        self.page.mouse.move(*self.on_screen(x0, y0))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(x1, y1), steps=4)
        self.do(self.page.mouse.up)

    def colour_at(self, x, y):
        """Of the canvas, at a point of the picture."""
        frame, (left, top) = self.canvas.bounding_box(), self.on_screen(x, y)
        read = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data].slice(0, 3)"
        return self.canvas.evaluate(read, [int(left - frame["x"]), int(top - frame["y"])])

    def _choose_export(self, title):
        if not self.root.locator(".rt-export").count():
            self.press("Export")
        self.root.get_by_role("radio", name=title).check()

    def download(self, title):
        self._choose_export(title)
        with self.page.expect_download() as download:
            self.press("Download")
        self.key("Escape")
        return Path(download.value.path())

    def table(self, title):
        return list(csv.DictReader(self.download(title).read_text("utf-8-sig").splitlines()))

    def write(self, title, folder):
        """Exports into a folder, and gives what the panel says of it."""
        self._choose_export(title)
        self.enter("Folder to write into", folder)
        expect(outcome := self.root.locator(".rt-outcome")).to_be_in_viewport(ratio=1)
        self.shoot("export")
        text = outcome.inner_text()
        self.key("Escape")
        return text

    def shoot(self, name):
        """In both themes and at two sizes."""
        if not (folder := os.environ.get("RETIN_SCREENSHOTS")):
            return
        test, size = (
            os.environ.get("PYTEST_CURRENT_TEST", "").split("::test_")[-1].split(" ")[0][:12],
            self.page.viewport_size,
        )
        for scheme, (width, height) in ("dark", (1920, 1080)), ("light", size.values()):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.wait_for_timeout(500)
            self.page.screenshot(path=Path(folder, f"{test}-{name}-{scheme}.png"))
