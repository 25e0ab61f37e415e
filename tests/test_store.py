"""The store survives interruptions, rivals, damage and strangers."""

import errno
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import retin
from retin.store.catalogue import Store

WRITERS = "catalogue", "arrays", "listing", "describing", "indexing", "refresh"
SMALL = {"signature": "paper", "working_pixels": 4096, "regions": True}


def interrupted(folder, line, fault):
    """Index, and call `fault` just before the given line of the store's code runs; give the number of lines run."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        if Path(frame.f_code.co_filename).stem not in WRITERS:
            return None
        if event == "line" and frame.f_lineno not in seen.setdefault(frame, set()):  # each line once in each call
            seen[frame].add(frame.f_lineno)
            count += 1
            if count == line:
                fault()
        return trace

    seen = {}
    sys.settrace(trace)
    try:
        retin.index(folder, **SMALL)
    finally:
        sys.settrace(None)
    return count


def die(folder, line):
    interrupted(folder, line, lambda: os.kill(os.getpid(), signal.SIGKILL))


def outcome(folder):
    photos = retin.open(folder)
    hits = photos.find([("cat/0.jpg", (40, 40, 200, 200))])
    return photos.paths, photos.vectors.tolist(), hits.boxes, hits._repr_html_()


@pytest.mark.parametrize("refresh", [False, True])
def test_kill_at_any_moment(refresh, folder, sample, tmp_path):
    start = tmp_path / "start"
    start.mkdir()
    if refresh:  # one that outgrows its codebooks, so that tables are replaced too
        retin.index(folder, **SMALL).session("cat/0.jpg", name="cats")
        shutil.copytree(folder / ".retin", start, dirs_exist_ok=True)
        shutil.copytree(sample / "scenes", folder / "scenes")
    retin.index(folder, store=tmp_path / "warm", **SMALL)
    lines = interrupted(folder, 0, None)
    expected, context = outcome(folder), get_context("forkserver")
    context.set_forkserver_preload(["retin.collection.indexing", "pytest"])
    for line in [*np.random.default_rng(refresh).integers(1, lines, 9), *range(lines - 90, lines - 20, 12)]:
        shutil.rmtree(folder / ".retin")
        shutil.copytree(start, folder / ".retin")
        victim = context.Process(target=die, args=(folder, line))
        victim.start()
        victim.join()
        assert victim.exitcode == -signal.SIGKILL
        if (folder / ".retin/catalogue.sqlite").exists():
            assert len(retin.open(folder)) in ((30, 72) if refresh else (0, 30))
        assert retin.index(folder, **SMALL).sessions == ["cats"] * refresh
        assert outcome(folder) == expected, line


def test_ctrl_c_at_any_moment(folder):
    def fault():
        raise KeyboardInterrupt

    retin.index(folder, store=folder / ".warm", **SMALL)
    lines = interrupted(folder, 0, None)
    expected = outcome(folder)
    for line in np.random.default_rng(0).integers(1, lines, 25):
        shutil.rmtree(folder / ".retin")
        with pytest.raises(KeyboardInterrupt):
            interrupted(folder, line, fault)
        retin.index(folder, **SMALL)
        assert outcome(folder) == expected, line


def test_an_interrupted_query_leaves_no_lock(folder):
    store = Store(retin.index(folder, **SMALL).store, folder)
    with pytest.raises(KeyboardInterrupt), store.transaction() as db:
        next(half_read := db.execute("SELECT * FROM files"))
        raise KeyboardInterrupt
    with closing(sqlite3.connect(store.path / "catalogue.sqlite", timeout=0)) as other:
        other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(sqlite3.ProgrammingError):
        next(half_read)


def test_a_full_disk_at_every_flush(folder, monkeypatch):
    retin.index(folder, **SMALL)
    expected, flush, failures = outcome(folder), os.fsync, 0
    while True:
        shutil.rmtree(folder / ".retin")
        left = iter(range(failures))

        def full(file, left=left):
            if next(left, None) is None:
                os.ftruncate(file, os.fstat(file).st_size - 1)
                raise OSError(errno.ENOSPC, "No space left on device")
            flush(file)

        with monkeypatch.context() as patch, suppress(retin.RetinError):
            patch.setattr(os, "fsync", full)
            retin.index(folder, **SMALL)
            break
        assert len(retin.open(folder)) == 0
        retin.index(folder, **SMALL)
        assert outcome(folder) == expected
        failures += 1
    assert failures > 10


def test_a_full_disk_under_the_catalogue(folder):
    program = "import resource as r, retin.app.cli as c; r.setrlimit(r.RLIMIT_FSIZE, (150_000,) * 2); c.main()"
    expected = retin.index(folder, "paper", folder / ".other").vectors
    run = subprocess.run([sys.executable, "-c", program, "index", folder, "--signature=paper"], capture_output=True)
    assert run.returncode == 1 and run.stderr.startswith(b"retin: cannot use the store")
    assert np.array_equal(retin.index(folder).vectors, expected)


def test_two_writers_and_a_reader(folder, sample, tmp_path):
    early = retin.index(folder, "paper")
    before = early.search("cat/0.jpg").paths
    shutil.copytree(sample / "scenes", folder / "scenes")
    writers = [
        subprocess.Popen([sys.executable, "-c", "import retin, sys; retin.index(sys.argv[1])", folder]) for _ in "ab"
    ]
    while any(writer.poll() is None for writer in writers):
        hits = retin.open(folder).search("cat/0.jpg")
        assert len(hits) in (30, 72) and hits.paths[1].parent.name == "cat"
    assert [writer.returncode for writer in writers] == [0, 0] and early.search("cat/0.jpg").paths == before
    assert np.array_equal(retin.open(folder).vectors, retin.index(folder, "paper", tmp_path / "alone").vectors)


def test_dask_with_a_worker_killed_midway(folder, tmp_path):
    from distributed import Client, LocalCluster

    from retin.indexing.progress import watcher

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]
        token = watcher.set(lambda task, done, total: task == "Learning" and victims and os.kill(victims.pop(), 9))
        remote = retin.index(folder, "paper", executor=client.get_executor(pure=False))
        watcher.reset(token)
        command = [sys.executable, "-c", "import retin.app.cli as c; c.main()", "index", folder]
        subprocess.run([*command, "--store", tmp_path / "cli", "--scheduler", cluster.scheduler_address], check=True)
    assert not victims and np.array_equal(remote.vectors, retin.index(folder, "paper", tmp_path / "a").vectors)
    assert np.array_equal(retin.open(tmp_path / "cli").vectors, retin.index(folder, store=tmp_path / "b").vectors)


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"rubbish" * 99, None], ids=["cut", "junk", "gone"]
)
@pytest.mark.parametrize("name", ["catalogue.sqlite", "vector.npy", "learned.npz", "entries.npy", "names.npy"])
def test_damage_is_explained_and_repaired(name, damage, folder):
    whole = retin.index(folder, "paper")
    whole.session("cat/0.jpg", name="cats")
    vectors, (file,) = whole.vectors, whole.store.rglob(name)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(retin.RetinError, match="damaged|has not been indexed"):
        retin.open(folder).search("cat/0.jpg")._repr_html_()
    repaired = retin.index(folder, "paper")
    assert np.array_equal(repaired.vectors, vectors) and repaired.search("cat/0.jpg")._repr_html_().count("<img") == 24
    if name != "catalogue.sqlite" or damage and len(damage(bytes(10))) == 5:  # the labels lie in its first half
        assert repaired.session(name="cats").ranking().paths[0] == folder / "cat/0.jpg"
    assert len(list(whole.store.glob("damaged-*/catalogue.sqlite"))) == (name == "catalogue.sqlite" and bool(damage))


def test_a_strangers_store_runs_nothing_and_stays_inside(folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    store = retin.index(folder, "paper").store
    (names,) = store.rglob("names.npy")
    names.write_bytes(names.read_bytes().replace(b"cat/3.jpg", b"../a3.jpg"))
    with pytest.raises(retin.RetinError, match="leads out of the collection"):
        retin.open(folder).overview(30).copy_to(tmp_path / "copies")
    with closing(sqlite3.connect(store / "catalogue.sqlite")) as db, db:
        db.execute("""UPDATE meta SET value = replace(value, '"paper"', '"os:getcwd"')""")
    with pytest.raises(retin.RetinError, match="unknown signature"):
        retin.open(folder).search(np.zeros((5, 5)))
    np.savez(next(store.rglob("learned.npz")), colour=np.array([Trap()]))
    with pytest.raises(retin.RetinError, match="damaged"):
        retin.open(folder)
    assert not (tmp_path / "sprung").exists()


def test_a_link_in_a_store_is_never_written_through(folder, tmp_path):
    (vector,) = retin.index(folder, "paper").store.rglob("vector.npy")
    vector.symlink_to(vector.rename(tmp_path / "precious"))
    with pytest.raises(retin.RetinError, match="holds a link"):
        retin.index(folder)
