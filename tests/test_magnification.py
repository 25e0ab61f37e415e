"""The size of a pixel, and collections that mix magnifications."""

import csv
import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageDraw
from skimage import data

import retin
from retin.errors import RetinError
from retin.images.pixels import resized
from retin.images.resolution import microns
from retin.indexing.views import View, look, zoom_of
from retin.metrics import iou

GREY = np.random.default_rng(0).integers(0, 255, (40, 60), np.uint8)
APERIO = "Aperio Image Library v1\n|AppMag = 20|MPP = {}"


def imagej(unit, resolution, **more):
    return {"imagej": True, "resolution": resolution, "metadata": {"unit": unit, **more}}


@pytest.mark.parametrize(
    "way, expected",
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.3, "PhysicalSizeY": 0.6}}, (0.3, 0.6)),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.02, "PhysicalSizeXUnit": "mm"}}, (20, 20)),
        ({"ome": True, "metadata": {"PhysicalSizeX": 1, "PhysicalSizeXUnit": "pixel"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 352.7778}}, None),  # 72 dots per inch, converted
        ({"ome": True}, None),
        (imagej("\\u00B5m", (2, 4)), (0.5, 0.25)),
        (imagej("um", (2, 0.002), yunit="nm"), (0.5, 0.5)),
        (imagej("mm", (40, 40)), (25, 25)),
        (imagej("cm", (118.11, 118.11)), None),
        (imagej("inch", (96, 96)), None),
        (imagej("pixel", (1, 1)), None),
        ({"description": APERIO.format(0.499), "metadata": None}, (0.499, 0.499)),  # OpenSlide declines strips
        ({"description": APERIO.format("?"), "metadata": None}, None),
        ({"resolution": (101_600, 101_600), "resolutionunit": "inch"}, (0.25, 0.25)),
        ({"resolution": (2e4, 4e4), "resolutionunit": "centimeter", "extratags": [(274, "H", 1, 6)]}, (0.25, 0.5)),
        *[({"resolution": (dots, dots), "resolutionunit": "inch"}, None) for dots in (0, 72, 300, 4000, 9600)],
        ({"resolution": (40_000, 40_000), "resolutionunit": "none"}, None),
        ({}, None),
    ],
)
def test_the_size_of_a_pixel(way, expected, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **way)
    assert microns(tmp_path / "a.tif") == (expected and pytest.approx(expected))


def test_each_page_has_its_own(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        writer.write(np.stack([GREY] * 2), metadata={"axes": "ZYX", "PhysicalSizeX": 2})
        writer.write(GREY[:30], metadata={"PhysicalSizeX": 0.5})
    Image.fromarray(GREY).save(tmp_path / "b.jpg", dpi=(300, 300))
    gallery = retin.index(tmp_path, "paper").gallery
    assert list(map(gallery.microns, range(4))) == [(2, 2), (2, 2), (0.5, 0.5), None]
    assert [zoom_of(gallery, page, 0.52) for page in range(4)] == [2 / 0.52, 2 / 0.52, 1, 1]
    assert look(gallery, View(0, (10, 10, 40, 30), (10, 10, 40, 30), 4)).shape == (80, 120, 3)
    with pytest.raises(RetinError, match="no page 4"):
        microns(tmp_path / "a.ome.tif", 4)


@pytest.mark.parametrize("value", [0, -1, "nan", "inf", "fine"])
def test_a_bad_reference_is_refused(value, folder):
    with pytest.raises(RetinError, match="tile_microns must be"):
        retin.index(folder, tile=64, tile_microns=value)


def slide(path, pixels, size):
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, pixels, tile=(128, 128), description=APERIO.format(size), metadata=None)
    return path


def tissue(path, size):
    """128 µm of tissue."""
    side = 32 * round(4 / size)
    return slide(path, resized(data.immunohistochemistry(), (side, side)), size)


def tiled(folder, **settings):
    return retin.index(folder, tile=64, tile_overlap=0, working_pixels=96**2, **settings)


def tiles_of(collection, name):
    listing = collection.gallery.listing
    return listing.entries["box"][listing.at(name)].tolist()


def test_tiles_match_across_magnifications(tmp_path):
    low, high = tissue(tmp_path / "in/20x.svs", 0.5), tissue(tmp_path / "in/40x.svs", 0.25)
    tiles = tiled(tmp_path / "in")
    for box in tiles_of(tiles, low):
        assert tiles.search((low, tuple(box)), within=high).boxes[0] == tuple(2 * np.array(box))
    for example in high, tissue(tmp_path / "outside.svs", 0.125):
        box = np.multiply((66, 130, 126, 190), 0.5 / microns(example)[0])
        assert tiles.search((example, box), within=low).boxes[0] == (64, 128, 128, 192)
    assert len(tiles_of(tiled(tmp_path / "in", tile_microns="off"), high)) == 64


def test_new_slides_change_no_tiles_and_a_model_keeps_the_scale(tmp_path):
    first, alike = tissue(tmp_path / "in/a.svs", 0.2499), tissue(tmp_path / "in/b.svs", 0.2521)
    Image.fromarray(data.astronaut()).save(tmp_path / "in/c.png")
    before = tiled(tmp_path / "in")
    assert tiles_of(before, first) == tiles_of(before, alike) == grid(512, 64)
    before.session((first, (0, 0, 64, 64)), (alike, (300, 300, 330, 330)), name="brown")
    for n in range(3):
        tissue(tmp_path / f"in/low{n}.svs", 0.5 + n / 1000)
    after = retin.index(tmp_path / "in")
    assert tiles_of(after, first) == grid(512, 64) and tiles_of(after, "low0.svs") == grid(256, 32)
    assert {x1 - x0 for x0, _, x1, _ in tiles_of(after, "c.png")} == {64}
    session = after.session(name="brown")
    assert len(session.like) == len(session.unlike) == 1
    session.model().save(tmp_path / "brown.retin")
    tissue(tmp_path / "later/a.svs", 0.5)
    assert retin.load_model(tmp_path / "brown.retin").apply(tmp_path / "later").boxes[0] == (0, 0, 32, 32)


def grid(length, side):
    return [[x, y, x + side, y + side] for y in range(0, length, side) for x in range(0, length, side)]


@pytest.mark.parametrize("labelled, reference", [(["40x.svs"], "0.25"), (["20x.svs", "40x.svs"], "off")])
def test_labels_in_a_store_without_resolutions_survive(labelled, reference, tmp_path):
    tissue(tmp_path / "20x.svs", 0.5), tissue(tmp_path / "40x.svs", 0.25)
    tiled(tmp_path, tile_microns="off").session([(name, (64, 0, 128, 64)) for name in labelled], name="brown")
    with closing(sqlite3.connect(tmp_path / ".retin/catalogue.sqlite")) as db, db:
        db.execute("DROP TABLE resolutions")
        db.execute("UPDATE meta SET value = json_remove(value, '$.tile_microns', '$.settings.tile_microns')")
    assert retin.open(tmp_path).gallery.microns(0) is None
    tiles = retin.index(tmp_path)
    assert tiles.settings.tile_microns == reference and tiles.gallery.microns(0) == (0.5, 0.5)
    assert [example.place.box for example in tiles.session(name="brown").like] == [(64, 0, 128, 64)] * len(labelled)


CELL, SPECK, FIELD = 12, 5, 180  # µm


def discs(size, seed):
    """Twelve cells, and as many specks that differ only in size; and the cells' boxes."""
    rng, fine = np.random.default_rng(seed), 8  # pixels in a µm, as drawn
    picture = Image.new("RGB", (FIELD * fine,) * 2, (235, 220, 225))
    centres = rng.permutation(np.mgrid[18:FIELD:36, 18:FIELD:36].reshape(2, -1).T)[:24] + rng.uniform(-6, 6, (24, 2))
    radii = np.repeat([CELL / 2, SPECK / 2], 12)[:, None]
    boxes = np.hstack([centres - radii, centres + radii])
    for box in boxes:
        ImageDraw.Draw(picture).ellipse((box * fine).tolist(), (90, 50, 140))
    pixels = resized(np.asarray(picture), (round(FIELD / size),) * 2)
    return (pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8), boxes[:12] / size


def field(path, size, seed):
    pixels, boxes = discs(size, seed)
    return slide(path, pixels, size), boxes


def assert_found(detections, path, truth):
    """The cells are the page's best matches; the detector allows for size, so specks may follow."""
    boxes = [hit.box for hit in detections.matches if hit.path == path][:12]
    assert len(boxes) == 12 and all(iou(box, boxes).max() > 0.6 for box in truth)


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    truth = dict(field(folder / f"{size}.svs", size, seed) for seed, size in enumerate((0.25, 0.5, 1)))
    Image.fromarray(discs(0.5, 9)[0]).save(folder / "unmeasured.png")
    return retin.index(folder, "paper"), truth


@pytest.fixture(scope="module")
def cells(fields):
    collection, truth = fields
    return collection.find([(path, box) for path in list(truth)[:2] for box in truth[path][:3]]).detections


def test_objects_are_found_at_their_physical_size(fields, cells):
    for path, boxes in fields[1].items():
        assert_found(cells, path, boxes)


def test_examples_from_outside_bring_their_magnification(fields, tmp_path):
    outside, boxes = field(tmp_path / "a.svs", 0.125, 5)
    found = fields[0].find([(outside, box) for box in boxes[:6]]).detections
    for path, boxes in fields[1].items():
        assert_found(found, path, boxes)


def test_a_saved_counter_adapts(cells, tmp_path):
    cells.model().save(tmp_path / "cells.retin")
    path, boxes = field(tmp_path / "later/a.svs", 0.17, 7)
    assert_found(retin.load_model(tmp_path / "cells.retin").apply(path.parent).detections, path, boxes)


def test_areas_are_physical_where_known(cells, tmp_path):
    cells.matches.to_csv(tmp_path / "cells.csv")
    with open(tmp_path / "cells.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["area_um2"] for row in rows if row["path"].endswith(".png")} == {""}
    for name in "0.25.svs", "0.5.svs", "1.svs":
        areas = [float(row["area_um2"]) for row in rows if row["path"].endswith(name)]
        assert areas[:12] == pytest.approx([np.pi * CELL**2 / 4] * 12, rel=0.15)
    cells.matches.to_json(tmp_path / "cells.json")
    assert "NaN" not in (text := (tmp_path / "cells.json").read_text()) and json.loads(text)
    assert cells[:0].columns == cells.columns == list(cells[:1].records()[0])


def test_areas_on_a_map_are_those_on_the_ground(tmp_path):
    pixels, boxes = discs(0.5, 0)
    at_60_north = {"crs": "EPSG:3857", "transform": rasterio.Affine(4, 0, 0, 0, -4, 8_399_738)}  # so 2 m, not 4
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 360, 360, 3, dtype="uint8", **at_60_north) as file:
        file.write(pixels.transpose(2, 0, 1))
    Image.fromarray(discs(0.5, 1)[0]).save(tmp_path / "b.png")
    (tmp_path / "b.pgw").write_text("0\n" * 6)
    found = retin.index(tmp_path, "paper").find([("a.tif", box) for box in boxes[:3]]).detections.matches
    placed, unplaced = ([row for row in found.records() if row["path"].endswith(name)] for name in ("tif", "png"))
    assert found.columns[-2:] == ["blue", "area_m2"] and {row["area_m2"] for row in unplaced} == {None}
    assert [row["area_m2"] / row["area"] for row in placed[:12]] == pytest.approx([4] * 12, rel=0.01)


def test_plain_pictures_have_no_physical_column(tmp_path):
    pixels, boxes = discs(0.5, 0)
    Image.fromarray(pixels).save(tmp_path / "a.png", dpi=(300, 300))
    found = retin.index(tmp_path, "paper").find([("a.png", box) for box in boxes[:3]]).detections
    assert found.columns[-4:] == ["area", "red", "green", "blue"] == list(found[:1].records()[0])[-4:]
