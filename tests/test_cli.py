import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

RETIN = str(Path(sys.executable).with_name("retin"))


def test_index_and_search(command, folder):
    (folder / "notes.txt").write_text("hello")
    assert command("index", folder, "--signature", "paper", "--set", "bins=12")[2].endswith(
        "30 indexed, 0 skipped; not images: 1 .txt\n"
    )
    outputs = "-o", "a.csv", "-o", "a.json", "--html", "a.html", "--copy-to", "cats"
    status, lines, _ = command(
        "search", "photos", "--like", "photos/cat/0.jpg", "--unlike", "brick/0.jpg", "--matches", *outputs
    )
    assert status == 0 and sorted(lines) == sorted(map(str, folder.glob("cat/*")))
    assert [row["path"] for row in json.loads(Path("a.json").read_text())] == lines
    assert Path("a.html").read_text().count("<img") == len(os.listdir("cats")) == 10


def test_find(command, photos, sample):
    like = "--like", sample / "boxes.csv", "--label", "flower"
    status, lines, _ = command(
        "find", sample, *like, "--within", "scenes", "--every", "-n", 14, "--long", "-o", "a.coco.json"
    )
    assert status == 0 and {int(line.split("\t")[0][-6:-4]) % 3 for line in lines} == {1}
    assert len(json.loads(Path("a.coco.json").read_text())["annotations"]) == 14
    assert command("find", sample, "--like", "cat/0.jpg:10,10,200,200", "-n", 1)[1] == [str(sample / "cat/0.jpg")]


def test_curation(command, folder):
    shutil.copy(folder / "cat/0.jpg", folder / "copy.jpg")
    Path("kinds.csv").write_text("file;label\ncat/1.jpg;pet\nbrick/1.jpg;wall\nrocket/1.jpg;sky\n")
    assert f"{folder}/copy.jpg\tpet" in command("classify", folder, "kinds.csv")[1]
    assert f"{folder}/copy.jpg" in command("duplicates", folder)[1]
    assert len({Path(line).parent for line in command("overview", folder, "-n", 3)[1]}) == 3
    assert len(command("outliers", folder, "-n", 0)[1]) == 31
    assert (
        command("explain", folder, "cat/3.jpg", "why.png", "--like", "cat/0.jpg")[0] == 0
        and Image.open("why.png").width > 99
    )


def test_colour_and_segment(command):
    sheet, scribbles = np.full((200, 300, 3), (235, 220, 190), np.uint8), np.full((200, 300, 3), 255, np.uint8)
    sheet[:, 100:200], sheet[99:102] = (230, 180, 190), 60
    scribbles[20:24, 10:90], scribbles[20:24, 110:190] = (255, 0, 0), (0, 0, 255)
    Image.fromarray(sheet).save("map.png")
    Image.fromarray(scribbles).save("scribbles.png")
    status, (components,), message = command("colour", "map.png", "--scribbles", "scribbles.png")
    assert status == 0 and "0.0% of unseen pixels are misplaced among 2 kinds" in message
    assert len(command("colour", "map.png", "--compare")[1]) == 16
    command("segment", "map.png", "--space", components, "--labels", "labels.tif", "--geojson", "a.geojson")
    assert np.max(Image.open("labels.tif")) == len(json.loads(Path("a.geojson").read_text())["features"]) == 6
    assert command("segment", "map.png")[0] == 0 and Image.open("map-regions.png").size == (300, 200)
    assert "never overwrites" in command("segment", "map.png", "--overlay", "map.png")[0]


@pytest.mark.parametrize(
    "line, message",
    [
        ("index nowhere", "no such folder"),
        ("index empty", "no readable images"),
        ("index photos --set folder=3", "unknown setting"),
        ("search photos --like nothing.jpg", "no such example"),
        ("search photos --like cat/0.jpg -o nowhere/a.csv", "No such file"),
        ("search photos --like cat/0.jpg -o a.xlsx", "unknown kind of output"),
        ("find photos --like cat/0.jpg:0,0,900,900", "outside its image"),
        ("find photos --like cat/0.jpg:0,0,9", "expected a box"),
        ("segment nothing.png", "cannot read"),
    ],
)
def test_errors_are_one_line(line, message, command, folder):
    os.mkdir("empty")
    status, lines, _ = command(*line.split())
    assert message in status and "\n" not in status and not lines and not os.listdir("empty")


def test_a_real_process_pipes_raw_names_and_imports_little(folder):
    shutil.copy(folder / "cat/0.jpg", folder / os.fsdecode(b"caf\xe9\n.jpg"))
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        RETIN,
        "search",
        folder,
        "-l",
        "cat/0.jpg",
        "-u",
        "brick/0.jpg",
        "-0",
    ]
    run = subprocess.run(arguments, capture_output=True, check=True)
    assert os.fsencode(folder) + b"/caf\xe9\n.jpg" in run.stdout.split(b"\0")[:2]
    assert b"sklearn" not in run.stderr and b"matplotlib" not in run.stderr
    assert subprocess.run([RETIN, "index", folder / "nowhere"], capture_output=True).returncode == 1
    assert (
        b"numpy"
        not in subprocess.run([sys.executable, "-X", "importtime", "-c", "import retin"], capture_output=True).stderr
    )


def test_the_readme(command, sample, monkeypatch):
    """Its examples run on a copy of the sample; `./run` and `./test` only install and call."""
    readme = (Path(__file__).parent.parent / "README.md").read_text()
    shutil.copytree(sample, "photos", ignore=shutil.ignore_patterns(".retin"))
    shutil.copy(sample / "brick/0.jpg", "map.jpg")
    served = []
    monkeypatch.setattr("retin.app.serving.serve", lambda *arguments: served.append(arguments))  # see test_browser
    commands = re.findall(r"^(?:\./run|retin) (.*)", "".join(re.findall(r"(?s)```sh(.*?)```", readme)), re.MULTILINE)
    for line in commands:
        assert command(*shlex.split(line, comments=True))[0] == 0, line
    (program,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    exec(program, {})
    assert len(commands) >= 5 and served and Path("retin-demo.html").exists() and Path("cups.csv").exists()
