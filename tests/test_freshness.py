"""Results are about the folder as it is now, and about the things that the user named."""

import shutil
import unicodedata
from pathlib import Path

import pytest

import retin


def test_commands_refresh_first(command, folder, sample):
    shutil.copy(folder / "rocket/0.jpg", folder / "a copy.jpg")
    retin.index(folder, "paper")
    for name in "a copy.jpg", "brick/5.jpg":
        (folder / name).unlink()
    shutil.copy(sample / "brick/0.jpg", folder / "cat/0.jpg")
    search = "search", folder, "--like", "cat/0.jpg", "-n", 0
    stale = command(*search, "--no-refresh")[1]
    assert str(folder / "brick/5.jpg") in stale and "/cat/" in stale[2]
    assert not any("a copy" in line for line in command("duplicates", folder, "--no-refresh")[1])
    fresh = command(*search)[1]
    assert len(fresh) == 29 and all(Path(line).exists() for line in fresh) and "/brick/" in fresh[2]


def test_an_unchanged_folder_is_not_written_to(command, folder):
    catalogue = retin.index(folder, "paper").store / "catalogue.sqlite"
    before = catalogue.read_bytes()
    assert command("overview", folder)[0] == 0 and catalogue.read_bytes() == before


def test_an_unplugged_drive_is_named_with_the_way_round_it(command, folder, tmp_path):
    retin.index(folder, "paper", "store")
    folder.rename(tmp_path / "away")
    assert "--no-refresh" in command("overview", "store")[0]
    assert command("overview", "store", "--no-refresh")[0] == 0


def test_the_workbench_refreshes_first(folder, sample):
    before = retin.index(folder, lambda image: image.mean((0, 1)))
    shutil.copy(sample / "retina/0.jpg", folder)
    assert [len(retin.explore(before, refresh=refresh).state.collection) for refresh in (False, True)] == [30, 31]


def test_a_chmod_is_no_change_but_an_edit_is(folder, sample):
    retin.index(folder, "paper")
    for path in folder.glob("*/*.jpg"):
        path.chmod(0o640)
    hits = retin.open(folder).find(("cat/0.jpg", (40, 40, 200, 200)))
    assert len(hits) == 30 and hits[1].mask.any()
    shutil.copy(sample / "retina/0.jpg", hits[1].path)
    with pytest.raises(retin.RetinError, match="has changed"):
        hits[1].explain()


def test_a_store_answers_only_for_its_own_folder(command, folder, sample, tmp_path):
    other = shutil.copytree(sample / "retina", tmp_path / "other")
    retin.index(folder, "paper", "S")
    assert "describes" in command("overview", other, "--store", "S")[0]
    with pytest.raises(retin.RetinError, match="belongs to"):
        retin.index(other, store=retin.index(folder, "paper").store)
    moved = folder.rename(tmp_path / "moved")
    assert all(Path(line).is_relative_to(moved) for line in command("overview", moved, "--store", "S")[1] or [""])


@pytest.mark.parametrize("working_pixels", [65536, 16384])
def test_examples_from_another_collection(working_pixels, folder, sample, tmp_path):
    session = retin.index(folder, "paper").session(["cat/0.jpg", ("cat/1.jpg", (0, 0, 200, 200))], "brick/0.jpg")
    for kind in "astronaut", "coffee", "grass":
        shutil.copytree(sample / kind, tmp_path / "tomorrow" / kind)
    shutil.copytree(sample / "cat", tmp_path / "tomorrow/pets", ignore=shutil.ignore_patterns("1.jpg"))
    tomorrow = retin.index(tmp_path / "tomorrow", "paper", working_pixels=working_pixels)
    assert {path.parent.name for path in tomorrow.search(session.like, session.unlike).paths[:9]} == {"pets"}


def test_within_takes_a_list(photos, sample):
    hit = photos.search("rocket/0.jpg")[0]
    paths = photos.search("cat/0.jpg", within=["cat/1.jpg", sample / "cat/1.jpg", "brick", hit]).paths
    assert sorted(paths) == sorted([sample / "cat/1.jpg", *sample.glob("brick/*"), hit.path])
    assert not photos.search("cat/0.jpg", within=[])
    with pytest.raises(retin.RetinError, match="within takes"):
        photos.search("cat/0.jpg", within=3)


@pytest.mark.parametrize("stored, typed", [("NFD", "NFC"), ("NFC", "NFD")])
def test_either_spelling_of_a_name(stored, typed, command, folder):
    on_disk, summer = (unicodedata.normalize(form, "été") for form in (stored, typed))
    real = (folder / "cat").rename(folder / on_disk)
    (real / "0.jpg").rename(real / f"{on_disk}.jpg")
    Path("sheet.csv").write_text(f"file\nphotos/{summer}/{summer}.jpg\n", "utf-8")
    retin.index(folder, "paper")
    for like in f"{summer}/{summer}.jpg", f"photos/{summer}/{summer}.jpg:0,0,99,99", "sheet.csv":
        lines = command("search", folder, "--like", like, "--within", summer)[1]
        assert len(lines) == 10 and lines[0] == str(real / f"{on_disk}.jpg")
    assert retin.load_image(folder / summer / f"{summer}.jpg").shape == (240, 320, 3)


@pytest.mark.parametrize(
    "header, row",
    [
        ("filename,width,height,class,xmin,ymin,xmax,ymax", "a.jpg,640,480,cow,10,20,40,60"),
        ("Image Path,Category,X_min,Y_min,X_max,Y_max", "a.jpg,cow,10,20,40,60"),
        ("file,label,x1,y1,x2,y2", "a.jpg,cow,1E+01,2.0e1,4E+001,+60"),
        ("file,label,x,y,w,h", "a.jpg,cow,10,20,30,40"),
        ("file,label,left,top,width,height", "a.jpg,cow,10,20,30,40"),
        ("file,label,x_center,y_center,width,height", "a.jpg,cow,25,40,30,40"),
        ("label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name", "cow,10,20,30,40,a.jpg"),
        (",file,label,x0,y0,x1,y1", "0,a.jpg,cow,10,20,40,60\n1,b.jpg,,,,,"),
    ],
)
def test_sheets_as_other_tools_write_them(header, row, tmp_path):
    (tmp_path / "boxes.csv").write_text(f"{header}\n{row}\n")
    for label in "cow", None:
        assert retin.read_examples(tmp_path / "boxes.csv", label) == [(Path("a.jpg"), (10, 20, 40, 60))]


@pytest.mark.parametrize("columns", ["x,y", "xmin,xmax", "bbox,score"])
def test_half_a_box_is_refused(columns, tmp_path):
    (tmp_path / "boxes.csv").write_text(f"file,{columns}\na.jpg,1,2\n")
    with pytest.raises(retin.RetinError, match="no whole box"):
        retin.read_examples(tmp_path / "boxes.csv")


def test_our_own_table_comes_back_through_pandas(photos, tmp_path):
    hits = photos.search("cat/0.jpg")[:3]
    hits.to_pandas().to_csv(tmp_path / "hits.csv")
    assert retin.read_examples(tmp_path / "hits.csv") == list(zip(hits.paths, hits.boxes))
