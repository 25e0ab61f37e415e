"""Each job in a browser, from the first click to an exported file, which is compared with the screen."""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import nbformat
import numpy as np
import pytest
import tifffile
from browsing import Bench, serving
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pycocotools.coco import COCO

import retin

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs chromium on the PATH")
MARKUP = "<img src=x onerror=window.hacked=1>.jpg"


@pytest.fixture
def bench():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        if firefox := os.environ.get("RETIN_FIREFOX"):
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield (bench := Bench(browser.new_page(viewport={"width": 1280, "height": 720})))
    assert bench.errors == [] and bench.hosts == {"127.0.0.1"}


@pytest.fixture
def pictures(sample, tmp_path):
    """A copy of the sample, not yet indexed."""
    folder = shutil.copytree(sample, tmp_path / "sample", ignore=shutil.ignore_patterns(".retin"))
    (folder / "tissue/9.jpg").rename(folder / MARKUP)
    shutil.copy(folder / "grass/0.jpg", folder / "grass/0 copy.jpg")
    return folder


def explore(folder):
    return serving(folder.parent, "retin", "explore", folder.name, "--no-browser")


def relative(rows, folder):
    return [str(Path(row["path"]).relative_to(folder)) for row in rows]


def find_the_cats(bench, pictures):
    expect(bench.cards).to_have_count(40)
    bench.shoot("overview")
    bench.only("onerror")
    expect(bench.cards).to_contain_text([MARKUP])
    assert bench.page.evaluate("window.hacked") is None
    bench.only("cat/0")
    bench.press("Yes", bench.cards)
    assert bench.number() > 1 and bench.questions.count() == 6  # the filter narrows neither
    bench.press(re.compile("Remove: Showing only"))

    before = bench.names()
    bench.do(bench.cards.nth(10).get_by_role("button", name="No").dblclick)  # the best picture that is no cat
    assert bench.names() == before and "1 yes, 1 no" in bench.summary.inner_text()
    bench.leave_the_grid()
    assert before[10] not in bench.names()
    bench.key("q")
    for name in bench.names(bench.questions):
        bench.key("y" if name.startswith("cat/") else "n", "ArrowRight")
    expect(bench.questions.locator("[aria-pressed=true]")).to_have_count(0)
    expect(bench.root.locator(".rt-estimate")).to_contain_text("right")
    bench.shoot("results")

    matches = bench.names(bench.root.locator(".rt-results [data-match]"))
    assert sorted(matches) == [f"cat/{n}.jpg" for n in range(10)] and bench.number() == 10
    assert relative(bench.table("A table of the 10 matches"), pictures) == matches
    assert "name a folder" in bench.write("Copies", " ").lower()
    assert bench.write("Copies", "kept").endswith("kept: 10 new.") and len(os.listdir(pictures.parent / "kept")) == 10


def test_finding(bench, pictures):
    with explore(pictures) as (server, address):
        bench.page.goto(address)
        expect(bench.root.locator(".rt-opening .rt-card").first).to_be_visible()  # before it is indexed
        bench.shoot("opening")
        find_the_cats(bench, pictures)

        bench.root.get_by_label("Cut").fill("1")
        bench.do(bench.root.get_by_label("Cut").blur)
        assert len(bench.table("A table of the")) == bench.number() > 10
        assert "10 already there" in bench.write("Copies", "kept")
        bench.do(bench.root.get_by_label("Cut").fill, "50")
        model = retin.load_model(bench.download("The model"))
        assert {path.parent.name for path in model.apply(pictures / "cat").matches.paths} == {"cat"}

        bench.do(bench.cards.first.press, "Enter")
        bench.press("Why this one?")
        expect(bench.root).to_contain_text("Red speaks for a match")
        bench.shoot("why")
        bench.key("Escape")
        expect(bench.cards.first).to_be_focused()

        bench.root.locator(".rt-scroll").evaluate("list => list.scrollTop = 300")
        bench.press("Next")
        expect(bench.root.get_by_role("button", name="Next")).to_be_focused()
        assert bench.root.locator(".rt-scroll").evaluate("list => list.scrollTop") == 0
        bench.cards.nth(0).locator("img").click()
        bench.cards.nth(4).locator("img").click(modifiers=["Shift"])
        bench.shoot("selected")
        said = bench.summary.inner_text()
        bench.press("No", bench.root.locator(".rt-footer"))
        after = bench.summary.inner_text()
        assert int(after.split()[-2]) == int(said.split()[-2]) + 5
        for key, text in ("u", said), ("Shift+U", after):
            bench.key(key)
            assert bench.summary.inner_text() == text and bench.root.get_by_label("Page").input_value() == "2"

        bench.press("Search within the matches")
        bench.visit(address)
        expect(bench.root.locator(".rt-chip")).to_contain_text("Only the matches of “first search”")
        assert bench.cards.count() == 10
        bench.press(re.compile("Session"))
        bench.root.get_by_label("New session").fill("half a na")
        bench.shoot("sessions")
        bench.press("first search")
        assert not bench.root.locator(".rt-chip").count() and bench.summary.inner_text() == after

        bench.root.locator("input[type=file]").set_input_files([pictures / "CREDITS.txt", pictures / "retina/2.jpg"])
        expect(bench.summary).not_to_have_text(after)
        expect(bench.root.get_by_role("alert")).to_contain_text("Cannot read 'CREDITS.txt'")
        bench.tab("Your answers")
        bench.shoot("answers")
        expect(bench.questions.get_by_role("button", name="Yes")).to_have_count(6)
        bench.press("Remove", bench.cards.filter(has_text="Your own picture"))
        assert bench.summary.inner_text() == after

        log = (pictures.parent / "server.log").read_text()
        assert (log.count("Kernel started"), log.count("Kernel shutdown")) == (2, 1)
        with pytest.raises(HTTPError, match="403"):
            kernel = "-".join("0" * n for n in (8, 4, 4, 4, 12))
            build_opener(ProxyHandler({})).open(f"{address.partition('?')[0]}api/kernels/{kernel}")
        bench.page.set_viewport_size({"width": 400, "height": 900})
        bench.page.emulate_media(color_scheme="dark")
        if os.environ.get("RETIN_FIREFOX"):  # whose driver cannot pretend that the system is dark
            bench.visit(address + "&theme=dark")
        assert bench.root.evaluate("root => root.scrollWidth <= root.clientWidth && root.clientWidth <= 400")
        assert bench.root.evaluate("root => getComputedStyle(root).backgroundColor") != "rgb(255, 255, 255)"
        server.terminate()
        expect(bench.root.locator(".rt-lost")).to_contain_text("not answering")
        bench.shoot("lost")


def test_sorting(bench, folder):
    with explore(folder) as (_, address):
        bench.visit(address)
        bench.tab("Sort")
        bench.shoot("start")
        for name in "brick", "cat", "rocket":
            bench.enter("New class", name)
        bench.cards.first.focus()
        for name in bench.names()[:-1]:
            bench.key(str(1 + ["brick", "cat", "rocket"].index(name.split("/")[0])), "ArrowRight")
        bench.shoot("questions")
        bench.key("y")
        assert "from 18 answers" in bench.summary.inner_text()

        shown = {}
        for name in "brick", "cat", "rocket":
            bench.do(bench.root.locator(".rt-class", has_text=name).get_by_role("button").first.click)
            shown |= dict.fromkeys(bench.names(), name)
        bench.shoot("class")
        rows = bench.table("The classes of the 30 pictures")
        assert dict(zip(relative(rows, folder), (row["label"] for row in rows))) == shown
        assert all(file.startswith(name) for file, name in shown.items())
        bench.write("Copies", "sorted")
        assert [len(os.listdir(folder.parent / "sorted" / name)) for name in ("brick", "cat", "rocket")] == [10] * 3


def boxes_on(card):
    corners = re.findall(
        r"M(\d+) (\d+)H(\d+)V(\d+)",
        "".join(card.locator("path[stroke]").evaluate_all("all => all.map(one => one.getAttribute('d'))")),
    )
    return sorted(tuple(map(int, box)) for box in corners)


def test_counting(bench, pictures, cups):
    with explore(pictures / "scenes") as (_, address):
        bench.visit(address)
        bench.tab("Count")
        (first, box), (second, other), (third, last) = ((path.name, box) for path, box in list(cups.items())[:3])
        bench.open(first)
        bench.drag(box[0] + 9, box[1] + 5, box[2] + 9, box[3] + 5)
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        bench.drag(x + 9, y + 5, x, y)
        expect(bench.root.locator(".rt-footer")).to_contain_text("Your object · {}, {}, {}, {}".format(*box))
        bench.shoot("box")
        bench.key("Escape")
        bench.drag(2, 2, 22, 22)
        bench.key("Delete", "Escape")
        assert boxes_on(bench.cards.first) == [box]

        bench.open(second)
        bench.drag(*other)
        bench.key("Escape", "Escape")
        bench.open(third)
        for _ in range(2):
            bench.press("Pick regions")
            expect(bench.root.get_by_role("button", name="Add this object")).to_be_disabled()
            bench.click((last[0] + last[2]) / 2, (last[1] + last[3]) / 2)
        bench.shoot("regions")
        bench.press("Add this object")
        bench.key("u", "Escape")
        bench.only("")
        before = bench.number()
        bench.do(bench.cards.nth(3).locator("svg").click)
        bench.key("j", "n")
        bench.shoot("rejected")
        bench.key("Escape", "Escape")
        bench.tab("Your answers")
        assert bench.cards.count() == 3 and before > 3
        bench.shoot("answers")

        bench.tab("Pictures")
        bench.shoot("pictures")
        shown = {name: some for name, card in zip(bench.names(), bench.cards.all()) if (some := boxes_on(card))}
        coco, exported = COCO(bench.download("COCO")), {}
        for one in coco.anns.values():
            x, y, width, height = one["bbox"]
            exported.setdefault(coco.imgs[one["image_id"]]["file_name"], []).append((x, y, x + width, y + height))
        assert {name: sorted(some) for name, some in exported.items()} == shown and len(coco.anns) == bench.number()
        assert shown[first] == [box] and len(shown.keys() & {path.name for path in cups}) >= 5
        bench.tab("Table")
        bench.shoot("table")
        rows = [line.split("\t") for line in bench.root.locator("tbody tr").all_inner_texts()]
        counts = [(Path(row["path"]).name, row["count"]) for row in bench.table("The count in each")]
        assert [(row[0].strip(), row[-1]) for row in rows] == counts[:40]

        (pictures / "scenes" / first).rename(pictures / first)
        bench.visit(address)
        assert "41 pictures" in bench.root.inner_text() and bench.number() > 0


@pytest.fixture
def fields(tmp_path):
    """Two pictures, each of a dark part beside a light one."""
    (folder := tmp_path / "fields").mkdir()
    for name, edge in ("a.png", 100), ("b.png", 200):
        tones = np.where(np.arange(400) < edge, 60, 200) + np.random.default_rng(edge).integers(-20, 20, (300, 400))
        Image.fromarray(tones.astype(np.uint8)).convert("RGB").save(folder / name)
    return folder


def test_painting(bench, fields):
    with explore(fields) as (_, address):
        bench.visit(address)
        bench.tab("Paint")
        bench.open("a.png")
        bench.drag(40, 40, 60, 250)
        bench.key("2")
        bench.drag(200, 60, 350, 200)
        bench.drag(10, 280, 80, 280)  # a slip
        bench.key("e")
        bench.root.get_by_label("Size").fill("40")
        bench.drag(5, 280, 85, 280)
        bench.drawn()
        (red, _, blue), (pale_red, _, pale_blue) = bench.colour_at(20, 280), bench.colour_at(380, 20)
        assert red > blue + 50 and pale_blue > pale_red + 30
        expect(bench.root.locator(".rt-areas")).to_contain_text("25.0%")
        bench.shoot("map")

        bench.key("Escape")
        bench.only("")
        bench.tab("Table")
        bench.shoot("table")
        shown = re.findall(r"([\d,]+) px", bench.root.locator("tbody").inner_text())
        pixels = [int(row["pixels"]) for row in bench.table("The areas in the 2 pictures")]
        assert [int(text.replace(",", "")) for text in shown] == pixels == pytest.approx([30e3, 90e3, 60e3, 60e3], 0.02)
        bench.write("Label images", "maps")
        assert np.bincount(tifffile.imread(fields.parent / "maps/b.labels.tif").ravel())[1:].tolist() == pixels[2:]
        assert "is not empty" in bench.write("Label images", "maps")


def test_reviewing(bench, pictures):
    Image.open(pictures / "cat/0.jpg").resize((200, 150)).save(pictures / "small.jpg")
    (pictures / "rocket/0.jpg").rename(pictures / "brick/stray.jpg")
    with explore(pictures) as (_, address):
        bench.visit(address)
        bench.tab("Review")
        bench.press("Select the spare copies")
        bench.shoot("duplicates")
        selected = bench.names(bench.root.locator(".rt-card[aria-selected=true]"))
        spare = [str(path.relative_to(pictures)) for group in retin.open(pictures).duplicates() for path in group[1:]]
        assert selected == spare and {"grass/0 copy.jpg", "small.jpg"} <= set(spare)
        expect(bench.cards.filter(has_text="small.jpg")).to_contain_text("200 × 150")
        assert relative(bench.table("A table of the selected"), pictures) == selected
        bench.enter("Folder to move into", "aside")
        assert len(os.listdir(pictures.parent / "aside")) == len(spare) and not (pictures / "small.jpg").exists()
        assert "small.jpg" not in bench.names()
        bench.visit(address)
        bench.tab("Review")
        bench.press("Undo")
        assert bench.number() == len(spare) and not os.listdir(pictures.parent / "aside")
        bench.tab("Doubtful labels")
        expect(bench.cards.filter(has_text="brick/stray.jpg")).to_contain_text("looks like rocket")
        bench.shoot("doubtful")
        bench.tab("Least typical")
        expect(bench.cards).to_have_count(40)
        bench.press("Keys")
        bench.shoot("keys")


def test_a_scan_from_the_whole_to_one_pixel(bench, sample, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    grass, cat = (np.asarray(Image.open(sample / kind / "0.jpg").resize((512, 512))) for kind in ("grass", "cat"))
    scan = np.tile(grass, (4, 6, 1))
    scan[768:1280, 1920:2432], scan[700, 900] = cat, (255, 0, 255)
    tifffile.imwrite(folder / f"{'a long name ' * 8}.tif", scan, tile=(256, 256))
    retin.index(folder, tile=512)
    with explore(folder) as (_, address):
        bench.visit(address)
        bench.open("long")
        bench.key("f")
        bench.drawn()
        bench.press("More like a box")
        bench.drag(1930, 780, 2420, 1270)
        expect(bench.cards.first.locator(".rt-part")).to_have_text("tile at 1920, 768")
        bench.shoot("tiles")
        bench.write("Copies", "tiles")
        assert len(files := list((tmp_path / "tiles").iterdir())) == bench.number()
        assert np.array_equal(Image.open(next(file for file in files if "-1920-768-" in file.name)), cat)

        bench.do(bench.cards.first.press, "Enter")
        bench.key("f")
        bench.press("Scores of the scan")
        bench.shoot("scores")
        bench.press("Scores of the scan")
        bench.drawn()
        for _ in range(5):
            bench.page.mouse.move(*bench.on_screen(900.5, 700.5))
            bench.page.mouse.wheel(0, -500)
            bench.drawn()
        assert float(bench.canvas.get_attribute("data-scale")) > 20
        assert [bench.colour_at(x, 700.5) for x in (900.5, 901.5)] == scan[700, 900:902].tolist()
        bench.shoot("pixels")


def test_words(bench, sample, tmp_path):
    pytest.importorskip("torch")
    for path in sample.glob("[bcr][rao][itc]*/[012].jpg"):
        (tmp_path / "few" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "few" / path.parent.name)
    with explore(retin.index(tmp_path / "few", "siglip2").folder) as (_, address):
        bench.visit(address)
        bench.enter("Describe it", "a cat")
        bench.shoot("words")
        assert sorted(bench.names(bench.root.locator(".rt-results [data-match]"))) == [f"cat/{n}.jpg" for n in range(3)]
        bench.tab("Sort")
        for name in "brick", "cat", "rocket":
            bench.enter("New class", name)
        bench.do(bench.root.get_by_label("The names describe").check)
        assert all(Path(row["path"]).parent.name == row["label"] for row in bench.table("The classes of the 9"))


def test_the_address_that_is_opened_works_whatever_kernels_there_are(bench, folder, tmp_path):
    (kernel := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "A", "language": "python"}))
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/o && mv {tmp_path}/o {tmp_path}/opened\n'
    )
    browser.chmod(0o755)
    shutil.copy(retin.index(folder).paths[0], folder / "newcomer.jpg")
    with serving(tmp_path, "retin", "explore", "photos", BROWSER=str(browser), JUPYTER_PATH=str(tmp_path / "jupyter")):
        for _ in range(600):
            if (tmp_path / "opened").exists():
                break
            bench.page.wait_for_timeout(200)
        address = (tmp_path / "opened").read_text().strip()
        assert "token" not in address  # other users can read a command line
        bench.visit(address)
        bench.only("newcomer")
        expect(bench.cards).to_have_count(1)


def test_jupyterlab(bench, pictures):
    page, cell = bench.page, nbformat.v4.new_code_cell("import retin\nretin.explore('sample')")
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}), pictures.parent / "try.ipynb"
    )
    options = "--no-browser", "--allow-root", "--ip=127.0.0.1", "--LabApp.news_url=None"
    options += "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"
    with serving(pictures.parent, "jupyter-lab", *options) as (_, address):
        page.goto(address.replace("/lab?", "/lab/tree/try.ipynb?"))
        expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
        for _ in range(30):  # while JupyterLab is starting, it may drop the keys
            page.locator(".jp-Cell .cm-content").first.click()
            page.keyboard.press("Control+Enter")
            page.wait_for_timeout(2000)
            if re.search(r"[*\d]", page.locator(".jp-InputPrompt").first.inner_text()):
                break
        find_the_cats(bench, pictures)
        bench.cards.first.focus()
        with page.expect_response(lambda response: response.request.method == "PUT" and "try.ipynb" in response.url):
            page.keyboard.press("Control+s")
        assert page.locator(".jp-Cell").count() == 1
