"""Times the workbench from the browser's side. It is a program of its own, since a notebook cannot run Playwright."""

import json
import shutil
import sys
from pathlib import Path
from time import perf_counter as now

import numpy as np
from harness import DATA, crops, fresh, gigapixel_slide, true_boxes
from playwright.sync_api import expect, sync_playwright

import retin

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from browsing import Bench, serving

expect.set_options(timeout=900_000)

# From a key or the end of a drag, to the frame that acknowledges it and the one that shows its result.
STOPWATCH = """(isDrawn) => {
  const root = document.querySelector(".rt"), frame = () => new Promise(requestAnimationFrame);
  const start = async ({ timeStamp }) => {
    await frame();
    const first = performance.now();
    while (root.ariaBusy === "true") await frame();
    if (isDrawn) do await frame(); while (root.querySelector("canvas").dataset.ready !== "true");
    return [(first - timeStamp) / 1000, (performance.now() - timeStamp) / 1000];
  };
  const [kind, options] = [isDrawn ? "pointerup" : "keydown", { once: true, capture: true }];
  window.timing = new Promise((done) => addEventListener(kind, (event) => done(start(event)), options));
}"""


def timed(bench, action, *arguments, is_drawn=False):
    bench.page.wait_for_timeout(1000)  # a person looks before acting
    bench.page.evaluate(STOPWATCH, is_drawn)
    action(*arguments)
    return bench.page.evaluate("window.timing")


def explore(folder, store):
    return serving(fresh(), "retin", "explore", str(folder), "--store", str(store), "--no-browser")


def on_a_new_folder(bench):
    folder, start = crops(10_000), now()
    with explore(folder, fresh() / "store") as (_, address):
        bench.page.goto(address)
        bench.root.locator(".rt-card img").first.wait_for()
        yield "a new folder of 10,000: from the command to its first pictures", [(None, now() - start)]
        expect(bench.cards.first).to_be_visible()
        yield "and until it is indexed", [(None, now() - start)]
        yield from answering(bench, "10,000")


def on_a_thousand(bench):
    with explore(crops(1000), retin.index(crops(1000), store=fresh()).store) as (_, address):
        bench.visit(address)
        yield from answering(bench, "1,000")


def answering(bench, size):
    def answers(keys, places):
        return [timed(bench, bench.cards.nth(n).press, keys[n % len(keys)]) for n in places]

    bench.do(bench.cards.first.press, "y")
    bench.key("r")
    yield f"an answer in a search of {size}", answers("yn", range(1, 21))
    bench.tab("Sort")
    for name in "abc":
        bench.enter("New class", name)
    yield f"the answer that starts a sorting of {size}", answers("12", range(2))[1:]
    yield "each answer to a question after that", answers("123", range(2, 17))
    bench.tab("All")
    yield "an answer about any other picture", answers("123", range(3))


def boxing(bench):
    folder = DATA / "objects/blood/images"
    path, boxes = min(true_boxes("objects/blood")["red cell"].items())
    with explore(folder, retin.index(folder, store=fresh()).store) as (_, address):
        bench.visit(address)
        bench.tab("Count")
        bench.open(path.name)
        times = []
        for box in boxes[:8]:
            times.append(timed(bench, bench.drag, *box, is_drawn=True))
            bench.shoot("blood")
            bench.key("p", "b")  # lets go of the box
        yield "a box, counting red cells in 100 pictures", times


def painting(bench):
    with explore(DATA / "histology", retin.index(DATA / "histology", store=fresh()).store) as (_, address):
        bench.visit(address)
        bench.tab("Paint")
        bench.open("example1")
        times = []
        for n in range(10):
            bench.key(str(n % 2 + 1))
            times.append(timed(bench, bench.drag, 80 * n + 50, 300, 80 * n + 60, 400, is_drawn=True))
        bench.shoot("histology")
        yield "a stroke on a megapixel, to its new map", times[1:]


def zooming(bench):
    folder = gigapixel_slide()
    with explore(folder, retin.index(folder, "paper", fresh(), tile=512).store) as (_, address):
        bench.visit(address)

        def until_sharp(*keys):
            start = now()
            bench.key(*keys)
            bench.drawn()
            return None, now() - start

        bench.cards.first.focus()
        yield "a gigapixel slide with no pyramid: opening a tile", [until_sharp("Enter")]
        yield "the whole of it, until sharp", [until_sharp("f")]
        bench.shoot("slide")
        yield "each doubling from there to single pixels", [until_sharp("+") for _ in range(8)]


with sync_playwright() as playwright:
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    browser, rows = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags), []
    for job in [globals()[name] for name in sys.argv[1:]] or (
        on_a_new_folder,
        on_a_thousand,
        boxing,
        painting,
        zooming,
    ):
        bench = Bench(browser.new_page(viewport={"width": 1280, "height": 720}))
        bench.page.unroute_all()  # watching each request would slow it
        bench.page.set_default_timeout(900_000)
        for what, times in job(bench):
            acknowledged, done = zip(*times)
            rows.append([what, acknowledged[0] and max(acknowledged), np.median(done), max(done)])
        bench.page.close()
print(json.dumps(rows))
