"""Parcels from scans of any resolution and condition."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import retin
from retin.errors import RetinError
from retin.images.cadastre import cadastre
from retin.images.drawing import decoded, encoded
from retin.images.pixels import resized
from retin.metrics import recovered
from retin.regions.linewidth import measure_line_width

SHEET = cadastre(7, (600, 450))
SCANS = {
    "coarse": lambda image: resized(image, (420, 315)),
    "fine": lambda image: resized(image, (1800, 1350)),
    "jpeg": lambda image: decoded(encoded(image, quality=60)),
    "grey": lambda image: image[..., 1],
    "faded": lambda image: 128 + image // 2,
}


def ruled_sheet(*walls, width=3):
    page = Image.new("RGB", (400, 300), (235, 225, 200))
    for wall in walls:
        ImageDraw.Draw(page).line(wall, (60, 50, 40), width)
    return np.array(page)


@pytest.mark.parametrize("scan", SCANS)
def test_the_defaults_suit_any_scan(scan):
    image = SCANS[scan](SHEET.image)
    labels = retin.contour_regions(image, "RGB")
    assert labels.shape == image.shape[:2] and np.array_equal(np.unique(labels), np.arange(1, labels.max() + 1))
    labels = np.asarray(Image.fromarray(labels).resize((600, 450), Image.Resampling.NEAREST))
    assert recovered(SHEET.parcels, labels) >= 0.9 and labels.max() < SHEET.parcels.max() + 12


def test_grain_is_not_measured_as_lines():
    image = resized(SHEET.image, (1800, 1350))
    grainy = (image + np.random.default_rng(0).normal(0, 8, (1350, 1800, 1))).clip(0, 255).astype(np.uint8)
    assert measure_line_width(grainy) == pytest.approx(measure_line_width(image), rel=0.25)


@pytest.mark.parametrize("line_width", [4, 7, 15])
def test_smallest_is_in_the_pixels_of_the_scan(line_width):
    image = ruled_sheet((200, 0, 200, 300), (0, 100, 200, 100))  # the smallest lot has 20,000 pixels
    counts = [retin.contour_regions(image, "RGB", line_width=line_width, smallest=n).max() for n in (18_000, 22_000)]
    assert counts == [3, 2]


@pytest.mark.parametrize("line_width", [4, 7, 15])
def test_gap_is_in_the_pixels_of_the_scan(line_width):
    image = ruled_sheet((100, 0, 100, 300), (200, 0, 200, 140), (200, 160, 200, 300))
    assert [retin.contour_regions(image, "RGB", line_width=line_width, gap=n).max() for n in (10, 26)] == [2, 3]


def test_short_walls_are_not_lettering():
    rungs = [(100, y, 122, y) for y in (100, 200)]
    assert retin.contour_regions(ruled_sheet((100, 0, 100, 300), (122, 0, 122, 300), *rungs), "RGB").max() == 5


def test_a_winding_line_is_not_lettering():
    river = [(200 + 10 * np.sin(y / 5), y) for y in range(301)]
    assert retin.contour_regions(ruled_sheet(river, (80, 0, 80, 300), (320, 0, 320, 300)), "RGB").max() == 4


def test_pale_washes_need_no_line_between_them():
    image = ruled_sheet((200, 0, 200, 300))
    image[100:160, 50:110] -= 12
    labels = retin.contour_regions(image, "RGB")
    assert labels.max() == 3 and labels[130, 80] != labels[10, 10]


@pytest.mark.parametrize(
    ("name", "value"), [("line_width", 0), ("line_width", "7"), ("gap", -1), ("smallest", np.nan), ("sensitivity", 0)]
)
def test_a_bad_length_is_named(name, value):
    with pytest.raises(RetinError, match=name):
        retin.contour_regions(SHEET.image, "RGB", **{name: value})
