"""The workbench's state, with no browser: the things that went wrong for a user, and bad input."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import retin
from retin import RetinError
from retin.indexing.progress import Stopped, watcher
from retin.regions.strokes import drawn
from retin.workbench.state import WorkbenchState
from retin.workbench.widget import printable


@pytest.fixture
def state(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return WorkbenchState(retin.index(folder, "paper"))


def keys(state, *names):
    return [str(state.collection.gallery.listing.at(name)[0]) for name in names]


def test_any_old_answer_can_be_cleared_and_that_undone(state):
    for name in "brick/0.jpg", *(f"cat/{n}.jpg" for n in range(10)):
        state.act("answer", keys=keys(state, name), word="yes")
    state.act("forget", keys=keys(state, "brick/0.jpg", "brick/1.jpg"))
    counts = [state.view()["yes"]]
    for action in "undo", "undo", "redo", "redo", "redo":
        state.act(action)
        counts.append(state.view()["yes"])
    assert counts == [10, 11, 10, 11, 10, 10] and not state.view()["can_redo"]


@pytest.mark.parametrize("name", [None, "kept"])
def test_redo_lasts_until_the_next_answer(folder, name):
    session = retin.index(folder, "paper").session(name=name)
    session.assign({"cat": ("cat/0.jpg", (10, 10, 90, 90)), None: "brick/0.jpg"})
    session.undo()
    assert not session.standing and session.can_redo and not session.can_undo
    session.redo()
    assert session.assigned["cat"][0].place.box == (10, 10, 90, 90) and len(session.standing) == 2
    session.undo()
    session.assign({"cat": "cat/1.jpg"})
    session.redo()
    assert len(session.standing) == 1


@pytest.mark.parametrize("tile", [0, 128])
@pytest.mark.parametrize("name", [None, "kept"])
def test_the_eraser_keeps_the_order_of_what_is_left(folder, tile, name):
    session, size = retin.index(folder / "cat", "paper", tile=tile).session(name=name), (320, 240)
    lines = {"under": [(10, 50), (200, 50)], "over": [(50, 10), (50, 200)]}
    for paint, points in lines.items():
        session.paint({"0.jpg": [drawn(paint, points, size, 9)], "1.jpg": [drawn(paint, points, size, 9)]})
    areas = [label.stroke.mask.sum() for label in session.standing]
    session.erase({"0.jpg": [drawn("eraser", [(300, 200)], size, 9)]})  # touches nothing
    session.erase({"0.jpg": [drawn("eraser", [(150, 0), (150, 99)], size, 10)]})
    assert sum(areas) - sum(label.stroke.mask.sum() for label in session.standing) == 90
    assert session.maps().legend[session.maps()["0.jpg"][50, 50]] == "over"
    session.undo()
    assert [label.stroke.mask.sum() for label in session.standing] == areas


def test_the_estimate_follows_the_cut(photos):
    session = photos.session("rocket/0.jpg")
    loose, strict = (session.estimate(1, cut) for cut in (0.001, 0.9))
    assert loose.precision.value < strict.precision.value and loose.recall.value > strict.recall.value


def test_a_programs_sessions_open_in_the_jobs_that_fit(state):
    photos, box = state.collection, ("cat/0.jpg", (40, 40, 200, 200))
    photos.session("cat/0.jpg", name="find")
    photos.session(name="sort").assign({"cat": "cat/0.jpg", "brick": "brick/0.jpg"})
    photos.session([box], name="count")
    photos.session(name="paint").paint(
        {"cat/0.jpg": {"fur": [(9, 9), (50, 9), (9, 50)], "eye": [(99, 99), (150, 99), (99, 150)]}}
    )
    for name in "paint", "sort", "find", "count":
        state.act("resume", name=name)
        assert (view := state.view())["job"] == name and view["exports"] and not view["problem"]
    state.act("add_box", entry=11, box=[30, 30, 190, 190], name="object")
    state.act("move_box", entry=11, box=[30, 30, 190, 190], to=[35, 30, 195, 190], name="object", is_own=True)
    assert [example.place.box for example in state.session.like] == [box[1], (35, 30, 195, 190)]
    assert WorkbenchState(photos).view()["session"] == "count"


def test_every_export_of_every_job_is_written(state, tmp_path):
    steps = {
        "find": [("answer", {"keys": ["10"], "word": "yes"})],
        "sort": [("answer", {"keys": [key], "name": name}) for key, name in (("0", "../up"), ("10", "=cat"))],
        "count": [("add_box", {"entry": 10, "box": [40, 40, 200, 200], "name": "cat"})],
        "paint": [("paint", {"entry": 10, "points": [[9, y], [99, y]], "width": 5, "name": str(y)}) for y in (9, 99)],
    }
    for job, actions in steps.items():
        state.act("choose_job", job=job)
        for action, arguments in [*actions, ("limit", {"folder": "cat"})]:
            state.act(action, **arguments)
        assert len(exports := state.view()["exports"]) >= 3
        for export in exports:
            reply = state.act("export", kind=export["kind"], folder=str(out := tmp_path / "out" / job / export["kind"]))
            assert list(out.iterdir()) if export["to_folder"] else reply["bytes"]


def test_a_matching_page_is_copied_alone(sample, tmp_path):
    (tmp_path / "in").mkdir()
    cat, *others = (Image.open(sample / kind / "0.jpg") for kind in ("cat", "brick", "grass"))
    cat.save(tmp_path / "in/book.pdf", save_all=True, append_images=others)
    state = WorkbenchState(retin.index(tmp_path / "in", "paper"))
    state.act("answer", keys=["1"], word="yes")
    state.act("answer", keys=["0", "2"], word="no")
    assert state.view()["cards"][0]["part"] == "page 2"
    state.act("export", kind="copies", folder=str(tmp_path / "out"))
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["book-page2.png"]
    state.act("choose_job", job="review")
    state.act("show", tab="unusual")
    with pytest.raises(RetinError, match="only part of its file"):
        state.act("move_away", keys=["1"], folder=str(tmp_path / "aside"))


def test_moving_never_overwrites_and_can_be_undone_in_part(state, folder, tmp_path):
    state.act("choose_job", job="review")
    state.act("show", tab="unusual")
    (aside := tmp_path / "aside").mkdir()
    (aside / "0.JPG").write_text("mine")
    state.act("move_away", keys=keys(state, "cat/0.jpg", "brick/0.jpg"), folder=str(aside))
    assert {file.name for file in aside.iterdir()} == {"0.JPG", "0 (2).jpg", "0 (3).jpg"} and state.view()["size"] == 28
    (folder / "cat/0.jpg").write_text("new")
    with pytest.raises(RetinError, match="another file has taken its place"):
        state.act("undo")
    assert (folder / "cat/0.jpg").read_text() == "new"
    (folder / "cat/0.jpg").unlink()
    state.act("undo")
    assert [file.name for file in aside.iterdir()] == ["0.JPG"] and state.view()["size"] == 30


def test_moving_across_disks(state, folder, tmp_path, monkeypatch):
    rename, content = Path.rename, (folder / "cat/0.jpg").read_bytes()

    def within_one_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(Path, "rename", within_one_folder)
    state.act("choose_job", job="review")
    state.act("show", tab="unusual")
    state.act("move_away", keys=keys(state, "cat/0.jpg"), folder=str(tmp_path / "aside"))
    assert [file.read_bytes() for file in (tmp_path / "aside").iterdir()] == [content]
    assert not (folder / "cat/0.jpg").exists()


def test_a_copy_of_a_folder_does_not_inherit_its_moves(state, folder, tmp_path):
    state.act("choose_job", job="review")
    state.act("show", tab="unusual")
    state.act("move_away", keys=keys(state, "cat/0.jpg"), folder=str(tmp_path / "aside"))
    copy = WorkbenchState(retin.index(shutil.copytree(folder, tmp_path / "copy")))
    copy.act("choose_job", job="review")
    assert state.view()["can_undo"] and not copy.view()["can_undo"]


def test_a_click_from_before_a_change_of_job_does_nothing(state):
    epoch = state.view()["epoch"]
    state.act("start", name="another")
    state.act("answer", epoch=epoch, keys=["0"], word="yes")
    assert not state.session.standing


def test_a_picture_that_has_gone_spoils_only_the_result(state, folder):
    state.act("choose_job", job="count")
    state.act("add_box", entry=10, box=[40, 40, 200, 200], name="cat")
    (folder / "cat/0.jpg").unlink()
    view = WorkbenchState(state.collection).view()
    assert "changed or gone" in view["problem"] and view["cards"]


def test_stop_ends_a_search_and_retry_starts_it_again(state):
    def stop(task, done, total):
        raise Stopped

    state.act("choose_job", job="count")
    state.act("add_box", entry=10, box=[40, 40, 200, 200], name="cat")
    token = watcher.set(stop)
    view = state.view()
    watcher.reset(token)
    assert view["objects"] is None and "Stopped" in view["problem"]
    state.act("retry")
    assert state.view()["objects"] > 0


@pytest.mark.parametrize(
    "action, arguments, message",
    [
        ("start", {"name": " "}, "name the session"),
        ("start", {"name": "first search"}, "already a session"),
        ("describe", {"text": "a cat", "avoid": ""}, "--signature siglip2"),
        ("upload", {"name": "a.jpg", "content": b"", "is_first": True, "is_last": True}, "cannot read 'a.jpg'"),
        ("search_within", {}, "no matches"),
        ("limit", {"folder": "../.."}, "folder"),
        ("view", {}, "action"),
    ],
)
def test_bad_requests_are_refused_in_words(state, action, arguments, message):
    with pytest.raises(RetinError, match=message):
        state.act(action, **arguments)
    assert not state.session.standing and state.view()["total"] == 30


def test_a_folder_that_cannot_be_made_is_no_errno(state, folder):
    state.act("answer", keys=["10"], word="yes")
    for target in folder / "cat/0.jpg", folder / "cat/0.jpg/below":
        with pytest.raises((RetinError, OSError)) as refusal:
            state.act("export", kind="copies", folder=str(target))
        assert "0.jpg" in printable(refusal.value) and "Errno" not in printable(refusal.value)


def test_own_vectors_and_odd_names_can_be_shown(folder):
    shutil.copy(folder / "cat/0.jpg", odd := folder / "caf\udce9.jpg")
    state = WorkbenchState(retin.from_vectors([odd, folder / "gone.jpg", folder / "cat/1.jpg"], np.eye(3)))
    state.act("answer", keys=["0"], word="yes")
    state.act("open", entry=0)
    assert state.view()["viewer"]["size"] == Image.open(odd).size and str(state.view()).encode()
    state.act("open", entry=2)
    assert (view := state.view())["viewer"] is None and "gone.jpg" in view["problem"]
    state.act("choose_job", job="review")
    assert "whole images" in state.view()["problem"]
    state.act("show", tab="unusual")
    with pytest.raises(RetinError, match="changed or gone"):
        state.act("move_away", keys=["2"], folder=str(folder / "aside"))
