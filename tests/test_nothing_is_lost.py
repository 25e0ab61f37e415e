"""Outputs replace nothing of the user's, labels stay with their pictures, and a store gives nothing away."""

import errno
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance

import retin


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".retin/" not in str(path)}


@pytest.mark.parametrize(
    "line",
    [
        "search photos --like labels.csv -o labels.csv",
        "search photos --like cat/0.jpg --unlike labels.csv --html ./photos/../labels.csv",
        "find photos --like labels.csv -o first.json -o soft.csv",
        "search photos --like labels.csv -o hard.csv",
        "search photos --like cat/0.jpg --html photos/brick/3.jpg",
        "search photos --like cat/0.jpg --html photos/.retin/catalogue.sqlite",
        "search photos --like cat/0.jpg -o twice.html --html twice.html",
        "outliers photos -o photos/misnamed.csv",
        "overview photos --html photos/plain.pbm",
        "explain photos cat/0.jpg photos/cat/1.jpg --like cat/0.jpg",
        "segment photos/cat/0.jpg --geojson photos/cat/0.jpg",
        "segment photos/cat/0.jpg --labels new.png --geojson photos/cat/1.jpg",
    ],
)
def test_a_command_refuses_before_it_writes(line, command, folder, tmp_path):
    Path("labels.csv").write_text("file\ncat/1.jpg\n")
    Path("soft.csv").symlink_to("labels.csv")
    Path("hard.csv").hardlink_to("labels.csv")
    shutil.copy(folder / "cat/0.jpg", folder / "misnamed.csv")
    (folder / "plain.pbm").write_text("P1 2 1 0 1")
    retin.index(folder, "paper")
    before = contents(tmp_path)
    status, lines, _ = command(*line.split())
    assert ("never overwrites" in status or "two outputs" in status) and not lines and contents(tmp_path) == before


def test_the_library_replaces_its_own_outputs_and_no_picture(folder, tmp_path):
    hits, victim = retin.index(folder, "paper").search("cat/0.jpg"), folder / "brick/0.jpg"
    regions, before = np.ones((4, 4), int), victim.read_bytes()
    writers = {name: getattr(hits, f"to_{name}") for name in ("csv", "json", "coco", "html")}
    writers["geojson"] = hits[:1].to_geojson  # several pictures would give a folder
    writers["jpg"] = hits[1].explain().save
    writers["png"] = lambda path: retin.save_regions(regions, regions, overlay=path)
    writers["tif"] = lambda path: retin.save_regions(regions, labels=path)
    for name, write in writers.items():
        with pytest.raises(retin.RetinError, match="never overwrites"):
            write(victim)
        write(own := tmp_path / f"own.{name}")
        own.chmod(0o600)
        write(own)
        assert stat.S_IMODE(own.stat().st_mode) == 0o600
    assert victim.read_bytes() == before


def test_a_full_disk_leaves_the_old_output_and_no_half_copy(folder, tmp_path, monkeypatch):
    hits, copy, left = retin.index(folder, "paper").search("cat/0.jpg"), shutil.copy2, iter(range(3))
    (tmp_path / "hits.csv").write_text("old")
    before = contents(tmp_path)

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr(shutil, "copy2", lambda *paths: full() if next(left, None) is None else copy(*paths))
    for write, name in (hits.to_csv, "hits.csv"), (hits.to_html, "new.html"), (hits.copy_to, "copies"):
        with pytest.raises(retin.RetinError, match="No space left"):
            write(tmp_path / name)
    assert contents(tmp_path) == before


def test_a_missing_original_is_named_and_the_rest_are_copied(folder, tmp_path, caplog):
    hits = retin.index(folder, "paper").search("cat/0.jpg")
    hits.paths[4].unlink()
    copies = hits.copy_to(tmp_path / "copies")
    assert sorted(copies) == sorted((tmp_path / "copies").iterdir()) and str(hits.paths[4]) in caplog.text
    assert [copy.read_bytes() for copy in copies] == [path.read_bytes() for path in hits.paths if path.exists()]


def liked(folder):
    photos = retin.index(folder)
    return [photos.gallery.caption(example.entry) for example in photos.session(name="cats").like]


def test_labels_survive_a_rename_and_then_an_edit(folder):
    retin.index(folder, "paper").session(["cat/0.jpg", "cat/1.jpg", "cat/2.jpg"], name="cats")
    pets = (folder / "cat").rename(folder / "pets")
    expected = ["pets/0.jpg", "pets/1.jpg", "pets/2.jpg"]
    assert liked(folder) == expected
    Image.open(pets / "0.jpg").save(pets / "0.jpg", quality=60)
    Image.open(pets / "1.jpg").crop((60, 20, 280, 200)).rotate(90, expand=True).save(pets / "1.jpg")
    ImageEnhance.Brightness(Image.open(pets / "2.jpg").convert("L")).enhance(1.3).save(pets / "2.jpg")
    assert liked(folder) == expected
    whole = (pets / "0.jpg").read_bytes()
    (pets / "0.jpg").write_bytes(whole[:100])  # a refresh catches an editor halfway
    assert liked(folder) == expected[1:]
    (pets / "0.jpg").write_bytes(whole + b"\0")
    assert liked(folder) == expected


@pytest.mark.parametrize("refresh_between", [False, True])
@pytest.mark.parametrize("successor", ["cat/5.jpg", "stranger"])
def test_a_label_does_not_pass_with_a_name(successor, refresh_between, folder, sample):
    retin.index(folder, "paper").session(["cat/0.jpg", "cat/1.jpg"], name="cats")
    away = (folder / "cat/0.jpg").rename(folder / ".away")
    if refresh_between:
        retin.index(folder)
    if successor == "stranger":
        shutil.copy(sample / "coffee/0.jpg", folder / "cat/0.jpg")
    else:
        (folder / successor).rename(folder / "cat/0.jpg")
    assert liked(folder) == liked(folder) == ["cat/1.jpg"]
    away.rename(folder / "back.jpg")
    assert liked(folder) == ["back.jpg", "cat/1.jpg"]


def test_sessions_outlast_a_spell_of_being_read_only(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("retin.store.locating.user_data_path", lambda name: tmp_path / "data")
    session = retin.index(folder, "paper").session("cat/0.jpg", name="cats")
    session.label("cat/1.jpg")
    for path in folder, folder / ".retin":
        path.chmod(0o555)
    elsewhere = retin.index(folder)
    assert elsewhere.store.parent == tmp_path / "data" and elsewhere.settings.signature == "paper"
    elsewhere.session(name="cats").undo()
    elsewhere.session("cat/2.jpg", name="cats")
    elsewhere.session("brick/0.jpg", name="walls")
    assert liked(folder) == ["cat/0.jpg", "cat/2.jpg"]
    for path in folder, folder / ".retin":
        path.chmod(0o755)
    assert liked(folder) == ["cat/0.jpg", "cat/2.jpg"] and not list((tmp_path / "data").iterdir())
    assert retin.open(folder.rename(tmp_path / "moved")).sessions == ["cats", "walls"]


@pytest.mark.parametrize("was_indexed", [False, True])
def test_a_setting_that_failed_is_forgotten(was_indexed, tmp_path):
    for n in range(3):
        Image.fromarray(np.random.default_rng(n).integers(9, size=(99, 99), dtype=np.uint8)).save(tmp_path / f"{n}.png")
    if was_indexed:
        retin.index(tmp_path, "paper")
    with pytest.raises(retin.RetinError, match="every tile .* is blank"):
        retin.index(tmp_path, tile=32)
    with pytest.raises(ZeroDivisionError):
        retin.index(tmp_path, lambda image: 1 / 0)
    assert retin.index(tmp_path).settings.signature == ("paper" if was_indexed else "rich")


@pytest.mark.parametrize(
    "closed, mode, allowed", [("cat/3.jpg", 0o600, 0), ("cat", 0o700, 0), ("cat/3.jpg", 0o640, 0o070)]
)
def test_a_store_is_no_more_readable_than_its_pictures(closed, mode, allowed, folder, monkeypatch):
    monkeypatch.setattr("retin.indexing.scanning.audiences_above", lambda path: set())  # pytest's own are closed
    store = retin.index(folder, "paper").store
    assert (store / "catalogue.sqlite").stat().st_mode & 0o044 == (folder / "cat/0.jpg").stat().st_mode & 0o044
    (folder / closed).chmod(mode)
    retin.index(folder).find(("cat/0.jpg", (9, 9, 99, 99)))
    assert not any(path.stat().st_mode & 0o077 & ~allowed for path in store.rglob("*"))


def test_a_deleted_pictures_thumbnail_is_erased_and_tidy_frees_space(command, folder):
    retin.index(folder, "rich", regions=True)
    photos = retin.index(folder, "paper", regions=True)
    photos.session("brick/0.jpg", "cat/0.jpg", name="walls")
    gone, kept = (jpeg[-200:] for jpeg in photos.gallery.thumbnails([0, 1]))
    photos.paths[0].unlink()
    vectors, catalogue = retin.index(folder).vectors, (photos.store / "catalogue.sqlite").read_bytes()
    assert gone not in catalogue and kept in catalogue
    assert len(list(photos.store.glob("arrays/table-*"))) == 4 and "MB freed" in command("tidy", folder)[2]
    assert len(list(photos.store.glob("arrays/table-*"))) == 2
    assert np.array_equal(retin.open(folder).vectors, vectors) and retin.open(folder).sessions == ["walls"]


def test_undo_leaves_another_tabs_answers(folder):
    photos = retin.index(folder, "paper")

    def liked():
        return [photos.gallery.caption(example.entry) for example in photos.session(name="cats").like]

    first = photos.session("cat/0.jpg", name="cats")
    first.label("cat/1.jpg")
    second = photos.session(name="cats")
    second.undo()
    second.label("cat/2.jpg")
    first.label("cat/3.jpg")
    second.label("cat/4.jpg")
    first.undo()
    assert liked() == ["cat/0.jpg", "cat/2.jpg", "cat/4.jpg"]
    for _ in range(3):
        first.undo()
    assert liked() == ["cat/2.jpg", "cat/4.jpg"] and len(first.like) == 2
