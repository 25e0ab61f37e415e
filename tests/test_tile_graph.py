"""Tiles that share pixels must not vouch for each other on the neighbour graph."""

import numpy as np
import pytest
from PIL import Image

import retin
from retin.collection.sorting import Sorter

TILE, CELL = 64, 32


def colours(image):
    """A histogram, so that two tiles are alike exactly as far as they hold the same colours."""
    red, green, _ = np.moveaxis(image.astype(int) // 4, -1, 0)
    return np.bincount((red * 64 + green).ravel(), minlength=4096) / red.size


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A page on which each cell has colours of its own, so that only overlap makes two tiles alike."""
    folder, rng = tmp_path_factory.mktemp("page"), np.random.default_rng(0)
    palettes = rng.integers(0, 256, (16, 16, 64, 3), np.uint8)
    y, x = np.indices((16 * CELL, 16 * CELL))
    Image.fromarray(palettes[y // CELL, x // CELL, rng.integers(0, 64, y.shape)]).save(folder / "page.png")
    return folder


def steps_from(collection, entry):
    """How many tiles lie between `entry` and each tile; at 2 they touch it but share no pixel."""
    corners = collection.gallery.listing.entries["box"][:, :2]
    return np.abs(corners - corners[entry]).max(1) // CELL


@pytest.mark.parametrize("graph_images", [150, 2000])
def test_a_score_does_not_run_on_to_the_next_tiles(graph_images, page, tmp_path):
    collection = retin.index(page, colours, tmp_path, tile=TILE, tile_overlap=50, graph_images=graph_images)
    tiles, shares = collection.search(page / "page.png"), []
    for hit in list(tiles)[::20]:
        steps = steps_from(collection, hit.entry)
        order = steps[collection.search(hit).sorted.entries]
        shares.append(np.mean(order[order >= 2][:10] == 2))
    assert np.mean(shares) < 0.3


def test_a_class_does_not_run_on_to_the_next_tiles(page, tmp_path):
    collection = retin.index(page, colours, tmp_path, tile=TILE, tile_overlap=50)
    kernel = Sorter(collection.features, {}, collection.gallery.entries).pile.kernel
    steps = np.array([steps_from(collection, entry) for entry in range(len(collection))])
    assert kernel[steps == 2].mean() - kernel[steps > 2].mean() < 0.02
