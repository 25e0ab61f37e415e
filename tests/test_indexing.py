"""Folders as people really have them, and how they change."""

import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from PIL import Image

import retin
from retin.indexing import reading
from retin.metrics import average_precision


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that get decoded."""
    names, read = [], reading.read
    monkeypatch.setattr(reading, "read", lambda job, settings: names.append(job.path.name) or read(job, settings))
    return names


def test_only_new_and_edited_files_are_decoded(folder, sample, decoded):
    before = {path: path.read_bytes() for path in folder.glob("*/*.jpg")}
    retin.index(folder)
    assert len(decoded) == 30 and before == {path: path.read_bytes() for path in before}
    decoded.clear()
    times = (folder / "cat/1.jpg").stat()
    shutil.copy(sample / "retina/0.jpg", folder / "cat/1.jpg")
    os.utime(folder / "cat/1.jpg", ns=(times.st_atime_ns, times.st_mtime_ns))
    shutil.copy(sample / "retina/1.jpg", folder / "new.jpg")
    (folder / "cat/2.jpg").unlink()
    assert len(retin.open(folder)) == 30 and folder / "cat/2.jpg" in retin.open(folder).paths
    paths = retin.index(folder).search("new.jpg").paths
    assert sorted(decoded) == ["1.jpg", "new.jpg"]
    assert paths[1] == folder / "cat/1.jpg" and folder / "cat/2.jpg" not in paths


def test_moves_recompute_nothing_and_keep_labels(folder, decoded):
    before = retin.index(folder).session(like="cat/0.jpg", unlike="brick/0.jpg", name="cats").ranking()
    decoded.clear()
    (folder / "cat").rename(folder / "pets")
    moved = folder.rename(folder.with_name("moved"))
    assert retin.open(moved).paths[0] == moved / "brick/0.jpg"
    after = retin.index(moved).session(name="cats").ranking()
    assert not decoded and after.paths[0] == moved / "pets/0.jpg" and np.array_equal(after.scores, before.scores)


def test_an_unplugged_drive_purges_nothing(folder, tmp_path, decoded):
    store = tmp_path / "store"
    retin.index(folder, store=store).session(like="cat/0.jpg", unlike="brick/0.jpg", name="cats")
    decoded.clear()
    away = folder.rename(tmp_path / "away")
    for message in "no such folder", "no readable images":
        with pytest.raises(retin.RetinError, match=message):
            retin.index(folder, store=store)
        folder.mkdir(exist_ok=True)
        assert len(retin.open(store).session(name="cats").ranking()) == 30
    (away / "cat").rename(folder / "cat")
    assert not retin.index(folder, store=store).session(name="cats").unlike
    assert not decoded
    (away / "brick").rename(folder / "brick")
    back = retin.index(folder, store=store)
    assert len(back.session(name="cats").unlike) == 1
    assert len(decoded) == 10 and len(back.features.space.vectors) == 30  # read for their thumbnails, but not described


def test_a_label_follows_an_edited_file(folder):
    retin.index(folder).session(like="cat/0.jpg", name="cats")
    Image.open(folder / "cat/0.jpg").save(folder / "cat/0.jpg", quality=70)
    assert retin.index(folder).session(name="cats").ranking().paths[0] == folder / "cat/0.jpg"


def test_bad_files_are_reported_and_shift_nothing(folder, tmp_path, caplog):
    clean = retin.index(folder, store=tmp_path / "clean")
    (folder / "cat/empty.png").touch()
    (folder / "cat/half.jpg").write_bytes((folder / "cat/0.jpg").read_bytes()[:4000])
    (folder / "page.JPEG").write_text("<html>not found</html>")
    (folder / "link.jpg").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jpg")
    for name in "a.txt", "b.TXT", "c.mp4":
        (folder / name).write_text("something else")
    for _ in range(2):
        photos = retin.index(folder)
        reasons = {path.name: reason for path, reason in photos.skipped}
        assert reasons.keys() == {"empty.png", "half.jpg", "page.JPEG", "link.jpg"} and "half.jpg" in caplog.text
        assert "empty" in reasons["empty.png"] and "truncated" in reasons["half.jpg"]
        assert photos.unsupported == {".txt": 2, ".mp4": 1}
        assert photos.paths == clean.paths and np.array_equal(photos.vectors, clean.vectors)


def test_odd_names_and_links(folder, sample, tmp_path):
    names = ["é t é.JPG", os.fsdecode(b"caf\xe9.jpg"), "no extension", "=1+1.jpg", "<b>&.png", "100%#?.jpg"]
    for name in names:
        shutil.copy(folder / "cat/0.jpg", folder / name)
    (folder / "linked").symlink_to(sample / "retina")
    (folder / "cat/up").symlink_to(folder)
    photos = retin.index(folder, store=folder / "my store?#")
    hits = photos.search(folder / names[1])
    assert len(photos) == 46 and folder / "linked/3.jpg" in photos.paths
    assert {path.name for path in hits.paths[:7]} == {*names, "0.jpg"}
    hits.to_html(tmp_path / "sheet.html")
    assert "&lt;b&gt;&amp;.png" in (tmp_path / "sheet.html").read_text()
    hits.to_csv(tmp_path / "hits.csv")
    assert f'"{folder}/=1+1.jpg"'.encode() in (tmp_path / "hits.csv").read_bytes()


ODD = {
    "one": lambda rng: [rng.integers(256, size=(40, 50, 3))],
    "identical": lambda rng: [np.tri(30)[..., None] * (255, 0, 0)] * 4,
    "grey": lambda rng: [rng.integers(50 * n + 1, size=(40, 50)) for n in range(5)],
    "pixels": lambda rng: [np.full((1, 1, 3), 60 * n) for n in range(3)],
    "panoramas": lambda rng: [rng.integers(256, size=size) for size in ((3, 30000, 3), (20000, 1, 3))],
}


@pytest.mark.parametrize("signature", ["rich", "paper"])
@pytest.mark.parametrize("kind", ODD)
def test_odd_collections(kind, signature, tmp_path):
    images = ODD[kind](np.random.default_rng(0))
    for n, image in enumerate(images):
        Image.fromarray(image.astype(np.uint8)).save(tmp_path / f"{n}.png")
    photos = retin.index(tmp_path, signature)
    outside, box = np.uint8(images[0]), (0, 0, *images[0].shape[1::-1])
    for hits in photos.search("0.png"), photos.search(outside), photos.find([("0.png", box)]):
        assert len(hits) == len(hits.boxes) == len(images) and np.isfinite(hits.scores).all()
        assert hits.paths[0].name == "0.png" and hits[0].score > 0 and "<img" in hits._repr_html_()
    assert photos.overview() and np.isfinite(photos.outliers().scores).all()
    assert len(photos.session("0.png").suggest(9)) == (0 if kind == "identical" else len(images) - 1)
    assert [len(group) for group in photos.duplicates()] == ([4] if kind == "identical" else [])


def test_a_read_only_folder_gets_a_store_elsewhere(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("retin.store.locating.user_data_path", lambda name: tmp_path / "data")
    folder.chmod(0o555)
    assert retin.index(folder, "paper").store.parent == tmp_path / "data" and not (folder / ".retin").exists()
    assert len(retin.open(folder)) == 30


def test_a_collection_that_grew_equals_one_indexed_at_once(sample, photos, tmp_path):
    (tmp_path / "brick").mkdir()
    for n in range(5):
        shutil.copy(sample / f"brick/{n}.jpg", tmp_path / "brick")
    retin.index(tmp_path)
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".retin"))
    assert np.array_equal(retin.index(tmp_path).vectors, photos.vectors)


def test_settings_are_kept_and_never_mix(folder, tmp_path, decoded):
    retin.index(folder, "paper")
    assert retin.index(folder, bins=10).vectors.shape == (30, 20)
    assert np.array_equal(retin.index(folder).vectors, retin.index(folder, "paper", tmp_path / "new", bins=10).vectors)
    assert retin.index(folder, "rich").vectors.shape == (30, 4096)
    decoded.clear()
    assert retin.index(folder, "paper").vectors.shape == (30, 20) and not decoded
    for bad in {"signature": "nope"}, {"bins": -1}, {"colour": 3}, {"colour_space": "R,G"}, {"learner": "x"}:
        with pytest.raises(retin.RetinError):
            retin.index(folder, **bad)
    assert retin.index(folder).settings.bins == 10


def test_first_stage_codewords_are_reused(folder, monkeypatch):
    retin.index(folder, "paper")
    monkeypatch.setattr("retin.signatures.paper.codewords", None)
    assert retin.index(folder, bins=40).vectors.shape == (30, 80)


def test_a_selected_colour_space(folder):
    photos = retin.index(folder, "paper", colour_space="select", regions=True)
    assert len(retin.open(folder).features.description.signature.space.components) == 3
    assert average_precision([path.parent.name == "cat" for path in photos.search("cat/0.jpg").paths]) == 1


def test_workers_do_not_change_the_result(folder, tmp_path):
    one = retin.index(folder, store=tmp_path / "one", workers=1, codebook_images=12)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        two = retin.index(folder, store=tmp_path / "two", executor=pool, codebook_images=12)
    assert np.array_equal(one.vectors, two.vectors)


def test_your_own_function(folder):
    photos = retin.index(folder, lambda image: image.mean((0, 1)))
    assert photos.search(np.uint8([[[150, 110, 85]]])).paths[0].parent.name == "cat"
    assert retin.open(folder).search("cat/0.jpg").paths == photos.search("cat/0.jpg").paths
    with pytest.raises(retin.RetinError, match="pass it again"):
        retin.open(folder).search(np.zeros((4, 4)))
    assert retin.index(folder, lambda image: image.std((0, 1))).vectors.max() < 80


def test_your_own_vectors(tmp_path):
    retin.from_vectors(["/a/x.jpg", "/a/y.jpg", "/b/z.jpg"], np.eye(3), tmp_path).session("/b/z.jpg", name="z")
    again = retin.from_vectors(["/b/z.jpg", "/a/w.jpg"], np.eye(2), tmp_path)
    assert [str(path) for path in retin.open(tmp_path).session(name="z").ranking().paths] == ["/b/z.jpg", "/a/w.jpg"]
    for paths, vectors in (["a"], np.eye(2)), (["a", "a"], np.eye(2)), (["a"], [[np.nan]]):
        with pytest.raises(retin.RetinError):
            retin.from_vectors(paths, vectors, tmp_path)
    assert retin.open(tmp_path).paths == again.paths


def test_without_the_dinov2_extra(folder, monkeypatch):
    monkeypatch.setattr("retin.signatures.pretrained.find_spec", lambda name: None)
    with pytest.raises(retin.RetinError, match=r"pip install .*\[dinov2\]"):
        retin.index(folder, "dinov2")
    assert not (folder / ".retin").exists()
