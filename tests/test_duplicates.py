"""A group holds only what is safe to delete."""

import os
import shutil

import numpy as np
import pytest
import tifffile
from alterations import COPIES, LOOKALIKES, bursts
from PIL import Image, ImageCms
from skimage import data

import retin

PHOTOS = [Image.fromarray(photo()) for photo in (data.astronaut, data.chelsea, data.coffee, data.rocket)]
CAT, COFFEE = PHOTOS[1:3]


def names(groups):
    return [[os.path.basename(member) for member in group] for group in groups]


def indexed(folder):
    return retin.index(folder, lambda image: image.mean((0, 1)))


@pytest.mark.parametrize("kind", COPIES)
def test_each_kind_of_copy_is_found_and_named(kind, tmp_path):
    rng = np.random.default_rng(0)
    for n, photo in enumerate(PHOTOS):
        photo.save(tmp_path / f"{n}.png")
        os.utime(tmp_path / f"{n}.png", (0, 0))
        COPIES[kind](photo, rng).save(tmp_path / f"{n}.jpg", quality=75)
    groups = indexed(tmp_path).duplicates()
    assert [sorted(group) for group in names(groups)] == [[f"{n}.jpg", f"{n}.png"] for n in range(4)]
    if kind != "resized":  # an enlarged copy has the most pixels
        word = "saved again" if kind == "recompressed" else kind
        assert all(group[0].suffix == ".png" and word in group.changes[1] and group.reason for group in groups)


@pytest.mark.parametrize("ending", ["png", "jpg"])
@pytest.mark.parametrize("kind", LOOKALIKES)
def test_lookalikes_are_no_copies_but_their_copies_are(kind, ending, tmp_path):
    for n, picture in enumerate(LOOKALIKES[kind](COFFEE, CAT, np.random.default_rng(len(ending + kind)), 5)):
        picture.save(tmp_path / f"{n}.{ending}", quality=90, compress_level=1)
    Image.open(tmp_path / f"3.{ending}").save(tmp_path / "3.bmp")
    assert [sorted(group) for group in names(indexed(tmp_path).duplicates())] == [["3.bmp", f"3.{ending}"]]


def test_a_copy_is_found_in_a_crowd(tmp_path):
    for n, page in enumerate(LOOKALIKES["invoices"](COFFEE, CAT, np.random.default_rng(0), 60)):
        if n % 2 == 0:
            page.reduce(2).save(tmp_path / f"{n}.png", compress_level=1)
    Image.open(tmp_path / "14.png").reduce(2).save(tmp_path / "small.jpg", quality=85)
    assert names(indexed(tmp_path).duplicates()) == [["14.png", "small.jpg"]]


def test_near_copies_and_leaks_among_dozens_of_frames(command, tmp_path):
    for side in "train", "test":
        (tmp_path / side).mkdir()
    for n, frame in enumerate(bursts(COFFEE, CAT, np.random.default_rng(2), 60)):
        frame.reduce(2).save(tmp_path / ("train" if n < 30 else "test") / f"{n}.jpg")
    PHOTOS[0].save(tmp_path / "train/alone.jpg")
    train, test = indexed(tmp_path / "train"), indexed(tmp_path / "test")
    assert [sorted(group) for group in names(train.duplicates(test))] == [sorted(f"{n}.jpg" for n in range(60))]
    assert [len(group) for group in train.duplicates(near=True)] == [30]
    _, lines, message = command("duplicates", "train", "--near", "--long")
    assert "\tkeep: " in lines[0] and any(line.endswith("\tnear-copy") for line in lines) and "look before" in message


def test_sameness_does_not_pass_along_a_chain(tmp_path):
    for n in range(4):  # each is a light crop of the last
        COFFEE.crop((40 * n, 0, 600, 400)).save(tmp_path / f"{n}.png")
    assert names(indexed(tmp_path).duplicates()) == [["0.png", "1.png"], ["2.png", "3.png"]]


def test_links_are_no_copies_except_across_a_leak_check(tmp_path):
    for side in "a", "b":
        (tmp_path / side).mkdir()
    CAT.save(real := tmp_path / "a/real.png")
    (tmp_path / "a/a link.png").symlink_to("real.png")
    (tmp_path / "a/twin.png").hardlink_to(real)
    (tmp_path / "b/leak.png").symlink_to(real)
    assert not indexed(tmp_path / "a").duplicates()
    assert names(indexed(tmp_path / "b").duplicates(indexed(tmp_path / "a"))) == [["real.png", "leak.png"]]
    shutil.copy(real, tmp_path / "a/copy.png")
    (group,) = indexed(tmp_path / "a").duplicates()
    assert names([group]) == [["real.png", "copy.png"]] and group.changes[1] == ("identical",)


def test_a_file_that_holds_more_is_never_the_copy(tmp_path):
    for n, later in enumerate((PHOTOS[0], PHOTOS[3])):  # the same first frame, and the same first page
        CAT.save(tmp_path / f"{n}.webp", save_all=True, append_images=[later.resize(CAT.size)], lossless=True, method=0)
        tifffile.imwrite(tmp_path / f"{n}.tif", np.array([COFFEE, later.resize(COFFEE.size)]))
        tifffile.imwrite(tmp_path / f"heat{n}.tif", data.camera().astype("u2") * 50 + n)
    assert not indexed(tmp_path).duplicates()
    shutil.copy(tmp_path / "0.tif", tmp_path / "again.tif")
    assert indexed(tmp_path).duplicates() == [[tmp_path / "0.tif", tmp_path / "again.tif"]]


def test_a_copy_that_lost_its_colour_profile(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    CAT.save(tmp_path / "whole.jpg", icc_profile=swapped)
    CAT.save(tmp_path / "bare.png", icc_profile=None)
    (group,) = indexed(tmp_path).duplicates()
    assert group[0].name == "whole.jpg" and group.changes[1] == ("without its colour profile",)


def test_another_colour_is_another_picture(tmp_path):
    CAT.save(tmp_path / "ginger.png")
    Image.merge("RGB", CAT.split()[::-1]).save(tmp_path / "blue.png")
    assert not indexed(tmp_path).duplicates()


def test_the_file_to_keep_lacks_nothing_that_its_copy_has(tmp_path):
    COFFEE.crop((30, 20, 570, 380)).resize((600, 400)).save(tmp_path / "crop.png")
    COFFEE.point(lambda v: 1.4 * v).save(tmp_path / "whole.png")
    assert names(indexed(tmp_path).duplicates()) == [["whole.png", "crop.png"]]
    COFFEE.convert("L").save(tmp_path / "whole.png")
    assert not indexed(tmp_path).duplicates()
    COFFEE.reduce(3).save(tmp_path / "whole.png")
    (group,) = indexed(tmp_path).duplicates()
    assert group[0].name == "crop.png" and group.notes[1] == "smaller, but less cropped"
