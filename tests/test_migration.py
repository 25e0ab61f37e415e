"""What release 0.1.0 stored opens whole. That release wrote both fixtures, and they must never be regenerated."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import retin
from retin.store import catalogue as store


def restored(name, tmp_path):
    folder = Path(shutil.copytree(Path(__file__).parent / name, tmp_path / "photos"))
    (folder / "store").rename(folder / ".retin")
    return folder


def version(folder):
    with closing(sqlite3.connect(folder / ".retin/catalogue.sqlite")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def check_cats(photos):
    assert [path.name for path in photos.paths] == ["brick0.jpg", "brick1.jpg", "cat0.jpg", "cat1.jpg"]
    assert photos.vectors.shape == (4, 8) and np.allclose(photos.vectors.sum(1), 2)
    assert photos.sessions == ["cats", "eye"]
    cats, eye = photos.session(name="cats"), photos.session(name="eye")
    assert (len(cats.like), len(cats.unlike), eye.finds_objects) == (2, 1, True)
    assert [path.name for path in cats.ranking().paths] == ["cat0.jpg", "cat1.jpg", "brick1.jpg", "brick0.jpg"]
    assert eye.ranking().paths[0].name == "cat0.jpg" and eye.ranking()._repr_html_().count("<img") == 4


def test_format_1_opens_whole(tmp_path):
    folder = restored("format-1", tmp_path)
    check_cats(retin.open(folder))
    assert version(folder) == 1  # reading writes nothing
    check_cats(retin.index(folder))
    assert version(folder) == 2


def test_labels_on_an_edited_file_a_deep_one_and_a_channel(tmp_path):
    def answers(photos):
        session = photos.session(name="kept")
        return [[photos.gallery.caption(one.entry) for one in side] for side in (session.like, session.unlike)]

    folder = restored("format-1-deep", tmp_path)
    assert answers(retin.open(folder)) == [["stack.ome.tif, page 3", "deep.tif"], ["edited.png"]]
    assert answers(retin.index(folder)) == [["stack.ome.tif, page 2", "deep.tif"], ["edited.png"]]


def die_while_migrating(folder, statements):
    execute, left = store._Connection.execute, iter(range(statements))

    def counted(db, sql, *arguments):
        if sql.split()[0] in ("UPDATE", "DROP", "CREATE", "ALTER", "INSERT") and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(db, sql, *arguments)

    store._Connection.execute = counted
    retin.index(folder)


@pytest.mark.parametrize("statements", [1, 3, 5, 8, 10, 11, 12])
def test_a_migration_survives_being_killed(statements, tmp_path):
    folder, context = restored("format-1", tmp_path), get_context("forkserver")
    context.set_forkserver_preload(["retin.collection.indexing", "pytest"])
    victim = context.Process(target=die_while_migrating, args=(folder, statements))
    victim.start()
    victim.join()
    assert victim.exitcode == -signal.SIGKILL and version(folder) == (1 if statements < 11 else 2)
    check_cats(retin.open(folder))
    check_cats(retin.index(folder))


def test_model_files_of_format_1_still_work(sample, cups, tmp_path):
    folder = Path(__file__).with_name("models-1")
    classes, objects, counter = (retin.load_model(folder / f"{name}.retin") for name in ("classes", "cups", "coins"))
    assert len(classes.apply(sample / "rocket")["rocket"]) == 10
    assert len(set(objects.apply(sample / "scenes").paths[:14]) & set(cups)) >= 13
    Image.fromarray(data.coins()).save(tmp_path / "coins.png")
    assert len(counter.apply(tmp_path).detections.matches) == 24
