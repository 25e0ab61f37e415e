"""The default signature at its limits, and the store that its version 1 wrote, which must never be regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import retin
from retin.images.loading import load_image
from retin.images.pixels import working
from retin.learning.distances import unit
from retin.signatures.protocol import Images
from retin.signatures.rich import Rich

TESTS = Path(__file__).parent


@pytest.fixture
def old(tmp_path):
    folder = Path(shutil.copytree(TESTS / "rich-1", tmp_path / "photos"))
    (folder / "store").rename(folder / ".retin")
    return folder


def cosines(first, second):
    return (unit(first.astype(float)) * unit(second.astype(float))).sum(-1)


def test_an_old_store_describes_an_outside_example_as_it_did_its_own(old):
    photos = retin.open(old)
    signature = photos.features.description.signature
    again = np.array([signature.describe(working(load_image(path))) for path in photos.paths])
    assert again.shape == (4, 2048) and cosines(again, photos.vectors).min() > 0.99
    found = photos.search(like=[TESTS / "rich-1/cat1.jpg"])
    assert [path.name for path in found.paths[:2]] == ["cat1.jpg", "cat0.jpg"]


def test_a_refresh_moves_an_old_store_to_the_new_vectors(old, tmp_path):
    refreshed = retin.index(old).vectors
    assert refreshed.shape == (4, 4096) and np.array_equal(refreshed, retin.index(old, store=tmp_path / "new").vectors)


def test_a_model_of_an_old_store_outlives_its_refresh(old, tmp_path):
    session = retin.open(old).session(like=[old / "cat0.jpg"], unlike=[old / "brick0.jpg"])
    session.model().save(tmp_path / "cats.retin")
    found = retin.load_model(tmp_path / "cats.retin").apply(retin.index(old))
    assert [path.name for path in found.paths[:2]] == ["cat0.jpg", "cat1.jpg"]


@pytest.mark.parametrize("shape", [(16, 16), (32, 32), (16, 4096), (90, 22)])
@pytest.mark.parametrize("tones", [1, 256])
@pytest.mark.parametrize("count", [1, 2])
def test_it_learns_from_next_to_nothing(shape, tones, count):
    rng = np.random.default_rng(0)
    images = [rng.integers(tones, size=(*shape, 3), dtype=np.uint8) for _ in range(count)]
    rich = Rich().fit(Images(images))
    with np.errstate(invalid="raise", divide="raise"):
        whole, nothing = rich.pool(rich.local(images[0]), np.array([[[1]], [[0]]]))
    assert whole.any() and not nothing.any() and np.array_equal(whole, rich.describe(images[0]))
    assert np.allclose(rich.feature_map(images[0]).sum(0), 1)
