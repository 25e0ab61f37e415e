"""What the benchmarks share: the data, the clocks, and the way that rankings are scored."""

import csv
import json
import os
import platform
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from IPython.display import Markdown
from PIL import Image

import retin
from retin.metrics import average_precision, iou
from retin.runtime import cores

DATA, SCRATCH = Path(os.environ["RETIN_DATA"]).absolute(), Path(os.environ["RETIN_SCRATCH"])
RETIN = Path(sys.executable).with_name("retin")


def hardware():
    cpu = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    vectors = ", ".join(flag for flag in ("avx2", "avx512f", "avx512_bf16") if flag in cpu.get("flags", "").split())
    name = f"{cpu.get('model name', platform.machine())} ({vectors})"
    return Markdown(f"Measured on {cores()} cores of {name}, with Python {platform.python_version()}.")


def table(header, rows):
    def text(cell):
        return f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell).replace("*", r"\*")

    lines = [header.split("|"), ["---"] * (header.count("|") + 1), *rows]
    return Markdown("\n".join("| " + " | ".join(map(text, line)) + " |" for line in lines))


def timed(function, *arguments, **options):
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def seconds(function, *arguments, repeats=3, **options):
    """The median time of several calls."""
    return float(np.median([timed(function, *arguments, **options)[0] for _ in range(repeats)]))


def fresh():
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def alone(program):
    """Run a program in a new process; it leaves figures in `out`, and `peak()` is its memory so far, in GB."""
    before = "import json, time, numpy as np, retin\nfrom time import perf_counter as now\n"
    before += "def peak(kind='VmHWM'):\n"
    before += "    return int(open('/proc/self/status').read().split(kind + ':')[1].split()[0]) / 2**20\n"
    run = subprocess.run(
        [sys.executable, "-c", f"{before}{program}\nprint(json.dumps(out))"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def indexed(name, signature, **settings):
    """A data set's collection; it is kept between benchmarks."""
    return retin.index(DATA / name, signature, SCRATCH / f"{name} {signature} {settings}", **settings)


def crops(count):
    """A synthetic folder: `count` different random crops of the wang and flowers photographs."""
    folder, sources = (
        SCRATCH / f"crops-{count}",
        sorted([*DATA.glob("categories/wang/*/*.jpg"), *DATA.glob("categories/flowers/*/*.jpg")]),
    )
    for n, source in enumerate(() if folder.exists() else sources):
        photo, rng = Image.open(source).convert("RGB"), np.random.default_rng([n, count])
        (folder / str(n % 100)).mkdir(parents=True, exist_ok=True)
        for copy in range(n, count, len(sources)):
            share = rng.uniform(0.5, 0.9)
            corner = rng.uniform(0, 1 - share, 2)
            photo.crop(tuple(np.append(corner, corner + share) * (photo.size * 2))).save(
                folder / str(n % 100) / f"{copy}.jpg"
            )
    return folder


def camera_jpegs(count):
    """A synthetic folder of 12-megapixel JPEGs: mosaics of the Kodak photographs, so the detail is real."""
    folder, tiles = (
        SCRATCH / f"camera-{count}",
        [Image.open(path).crop((0, 0, 500, 500)) for path in sorted(DATA.glob("kodak/*"))],
    )
    if not folder.exists():
        folder.mkdir()
        for n in range(count):
            mosaic, rng = Image.new("RGB", (4000, 3000)), random.Random(n)
            for place in range(48):
                mosaic.paste(rng.choice(tiles), (place % 8 * 500, place // 8 * 500))
            mosaic.save(folder / f"{n}.jpg", quality=90)
    return folder


def gigapixel_slide():
    """A synthetic folder: a JPEG-compressed tiled TIFF of 32,768 pixels a side, made of the two histology images."""
    folder = SCRATCH / "gigapixel"
    if not folder.exists():
        folder.mkdir()
        stains = [retin.load_image(path) for path in sorted(DATA.glob("histology/*"))]
        pieces = (stains[n % 2][n % 761 :, n % 701 :][:256, :256].copy() for n in range(128 * 128))
        layout = {"shape": (32768, 32768, 3), "dtype": "uint8", "tile": (256, 256), "photometric": "rgb"}
        tifffile.imwrite(folder / "slide.tif", pieces, compression="jpeg", **layout)
    return folder


def draws(paths, count=5):
    """For each category, seeded draws of its members, five examples and twenty counter-examples."""
    for name in sorted({path.parent.name for path in paths}):
        members = [path for path in paths if path.parent.name == name]
        for draw in range(count):
            rng = random.Random(f"{name}{draw}")
            yield set(members), rng.sample(members, 5), rng.sample([p for p in paths if p.parent.name != name], 20)


def precision(order, wanted, known):
    return average_precision([path in wanted for path in order if path not in known])


def cut(hits, wanted, known):
    """F1 of the matches, over the best F1 of any cut."""
    right = np.cumsum([path in wanted for path in hits.paths if path not in known])
    f1, kept = 2 * right / (np.arange(1, len(right) + 1) + right[-1]), len(set(hits.matches.paths) - set(known))
    return f1[kept - 1] / f1.max() if kept else 0.0


def feedback(session, wanted, first, rounds=3):
    """Average precision after each round of ten answers, with the known ones placed first and last."""
    asked, curve = set(), []
    for turn in range(rounds + 1):
        if turn:
            asked.update(batch := session.suggest(10))
            session.label([p for p in batch if p in wanted], [p for p in batch if p not in wanted])
        order = sorted(session.ranking().paths, key=lambda p: (p in asked) * (-1 if p in wanted else 1))
        curve.append(precision(order, wanted, [first]))
    return curve


def rare_sets(name):
    """Two folders, in each of which half the categories are thinned to five images; with those five."""
    kinds = [sorted(folder.glob("*.jpg")) for folder in sorted((DATA / name).iterdir()) if folder.is_dir()]
    for half in 0, 1:
        folder, needles = SCRATCH / f"rare {name} {half}", [random.Random(0).sample(kind, 5) for kind in kinds[half::2]]
        copy = {p: folder / p.parent.name / p.name for kind in needles + kinds[1 - half :: 2] for p in kind}
        for original, target in copy.items():
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(original, target)
        yield folder, [[copy[path] for path in five] for five in needles]


def true_boxes(name):
    """For each kind of object, its boxes in each picture."""
    truth = {}
    with open(DATA / name / "boxes.csv", newline="") as file:
        for row in csv.DictReader(file):
            box = tuple(int(row[key]) for key in ("x0", "y0", "x1", "y1"))
            truth.setdefault(row["label"], {}).setdefault(DATA / name / "images" / row["file"], []).append(box)
    return truth


def object_draws(name, paths, count=3):
    """For each object, seeded draws of its true boxes, five boxed examples and twenty images without it."""
    for label, boxes in sorted(true_boxes(name).items()):
        for draw in range(count if len(boxes) >= 15 else 0):
            rng = random.Random(f"{label}{draw}")
            like = [
                (p, max(boxes[p], key=lambda b: (b[2] - b[0]) * (b[3] - b[1]))) for p in rng.sample(sorted(boxes), 5)
            ]
            yield boxes, like, rng.sample([path for path in paths if path not in boxes], 20)


def located(found, boxes, like):
    return np.mean([iou(found[path], boxes[path]).max() >= 0.5 for path in boxes if path not in dict(like)])


class Peer:
    """A peer's scoring function with retin's interface; its sessions ask about the least certain images."""

    def __init__(self, paths, scorer, like=(), unlike=(), ask_top=False):
        self.all, self.scorer, self.like, self.unlike, self.ask_top = paths, scorer, list(like), list(unlike), ask_top

    def session(self, like, unlike=()):
        return Peer(self.all, self.scorer, like, unlike, self.ask_top)

    def search(self, like, unlike=()):
        return self.session(like, unlike).ranking()

    def label(self, like, unlike):
        self.like, self.unlike = self.like + like, self.unlike + unlike

    def ranking(self):
        self.scores = self.scorer(*([self.all.index(path) for path in some] for some in (self.like, self.unlike)))
        self.paths = [self.all[n] for n in np.argsort(-self.scores)]
        return self

    def suggest(self, count):
        doubt = abs(self.ranking().scores) if self.unlike and not self.ask_top else -self.ranking().scores
        known = {*self.like, *self.unlike}
        return [self.all[n] for n in np.argsort(doubt) if self.all[n] not in known][:count]
