import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.utils.estimator_checks import parametrize_with_checks

import retin
from retin.colour.selectors import SELECTORS
from retin.learning.active import STRATEGIES
from retin.learning.estimators import KernelClassifier
from retin.learning.learners import LEARNERS
from retin.metrics import average_precision


def precision(hits, kind):
    return average_precision([path.parent.name == kind for path in hits.paths])


@parametrize_with_checks([kind() for kind in (*KernelClassifier.__subclasses__(), *SELECTORS.values())])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner(learner, photos, paper):
    for collection in photos, paper:
        assert precision(collection.search("retina/0.jpg", learner=learner), "retina") > 0.9
        hits = collection.session(["cat/0.jpg", "cat/1.jpg"], ["coffee/0.jpg"], learner=learner).ranking()
        assert precision(hits, "cat") > 0.9 and hits.paths[-1].parent.name == "coffee"


@pytest.mark.parametrize("distance", ["euclidean", "minkowski", "chi2", "intersection", "entropy", "quadratic", "emd"])
def test_every_distance(distance, photos, paper):
    hits = paper.search("cat/0.jpg", distance=distance)
    assert precision(hits, "cat") > 0.9 and (hits.paths == paper.search("cat/0.jpg").paths) == (distance == "chi2")
    if distance not in ("euclidean", "minkowski"):
        with pytest.raises(retin.RetinError, match="needs histograms"):
            photos.search("cat/0.jpg", distance=distance)


@pytest.mark.parametrize("graph_images", [0, 60, 2000])
def test_a_near_duplicate_from_outside_comes_first(graph_images, photos, sample, tmp_path):
    gallery = replace(photos.gallery, settings=photos.settings.but(graph_images=graph_images))
    collection = retin.Collection(replace(photos.features, gallery=gallery))
    for path in photos.paths[::9]:
        Image.open(path).resize((280, 210)).save(tmp_path / "copy.jpg", quality=70)
        assert collection.search(tmp_path / "copy.jpg").paths[0] == path


def test_forms_of_example_agree(photos, sample, monkeypatch):
    path, expected = sample / "cat/0.jpg", photos.search([sample / "cat/0.jpg"]).paths[:10]
    monkeypatch.chdir(sample / "cat")
    pixels = retin.load_image(path)
    for like in (
        "0.jpg",
        "cat/0.jpg",
        (path,),
        pixels,
        [pixels / 255],
        Image.open(path),
        photos.search(path)[:1],
        iter([path]),
    ):
        assert set(photos.search(like).paths[:10]) == set(expected)
    assert set(photos.search((path, sample / "cat/1.jpg")).paths[:10]) == set(expected)


def test_within(photos):
    scenes = photos.search("brick/0.jpg", within="scenes")
    assert len(scenes) == 42 and {path.parent.name for path in scenes.paths} == {"scenes"}
    assert set(photos.search("cat/0.jpg", within=scenes[:5]).paths) == set(scenes.paths[:5])
    assert not photos.search("cat/0.jpg", within=scenes[:0]).paths


@pytest.mark.parametrize(
    "question, message",
    [
        ({"like": []}, "at least one example"),
        ({"like": "nowhere.jpg"}, "no such example: 'nowhere.jpg'"),
        ({"like": "CREDITS.txt"}, "not an image"),
        ({"like": "cat"}, "directory"),
        ({"like": [3]}, "expected an image"),
        ({"like": "cat/0.jpg", "unlike": "cat/0.jpg"}, "both like and unlike"),
        ({"like": "cat/0.jpg", "within": "ca"}, "no images in 'ca'"),
        ({"like": "cat/0.jpg", "learner": "oracle"}, "unknown learner"),
    ],
)
def test_bad_questions(question, message, photos):
    with pytest.raises(retin.RetinError, match=message):
        photos.search(**question)


def test_exports_agree(photos, tmp_path):
    hits = photos.search("cat/0.jpg")[:15]
    hits.to_csv(tmp_path / "hits.csv")
    hits.to_json(tmp_path / "hits.json")
    with open(tmp_path / "hits.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for table in rows, json.loads((tmp_path / "hits.json").read_text()), hits.to_pandas().to_dict("records"):
        assert [row["path"] for row in table] == list(map(str, hits.paths))
        assert np.allclose([float(row["score"]) for row in table], hits.scores, atol=1e-5)
    assert photos.search(retin.read_examples(tmp_path / "hits.csv")[:1]).paths[:10] == hits.paths[:10]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_session_never_asks_twice(strategy, photos):
    session, asked = photos.session("cat/0.jpg", strategy=strategy), []
    for _ in range(3):
        asked += (batch := session.suggest(10))
        session.label([p for p in batch if p.parent.name == "cat"], [p for p in batch if p.parent.name != "cat"])
    assert len(set(asked)) == 30 and precision(session.ranking(), "cat") == 1


@pytest.mark.parametrize("name", [None, "'; DROP TABLE labels; --"])
def test_undo_relabel_and_resume(name, folder, sample):
    session = retin.index(folder).session(["cat/0.jpg", sample / "retina/0.jpg"], name=name)
    first = session.ranking().scores
    session.label(like="rocket/0.jpg", unlike="brick/0.jpg")
    session.label(unlike="rocket/0.jpg")
    if name:
        session = retin.open(folder).session("cat/0.jpg", name=name)
    assert (len(session.like), len(session.unlike)) == (2, 2)
    session.undo()
    assert (len(session.like), len(session.unlike)) == (3, 1)
    session.undo()
    assert np.array_equal(session.ranking().scores, first)
    session.undo()
    session.undo()
    assert not session.like and len(session.suggest(3)) == 3


def test_classify(folder):
    kinds = retin.index(folder).classify({kind: [f"{kind}/0.jpg"] for kind in ("brick", "cat", "rocket")})
    assert sorted(path for hits in kinds.values() for path in hits.paths) == sorted(folder.glob("*/*.jpg"))
    assert all([path.parent.name for path in hits.paths[:9]] == [kind] * 9 for kind, hits in kinds.items())


def test_explain_points_at_the_object(photos, paper, cups):
    path, (x0, y0, x1, y1) = next(iter(cups.items()))
    for collection in photos, paper:
        heat = np.asarray(collection.explain(path, like=["coffee/0.jpg", "coffee/1.jpg"]))
        y, x = np.unravel_index(heat.argmax(), heat.shape) * np.divide((240, 320), heat.shape)
        assert x0 <= x <= x1 and y0 <= y <= y1


def test_outliers_and_duplicates(folder, sample, tmp_path):
    Image.open(sample / "retina/0.jpg").save(folder / "odd.png")
    Image.open(sample / "retina/0.jpg").crop((12, 6, 310, 240)).resize((149, 117)).save(
        tmp_path / "leak.jpg", quality=50
    )
    photos = retin.index(folder, "paper")
    assert photos.outliers().paths[0] == folder / "odd.png"
    (tmp_path / "test").mkdir()
    leak = (tmp_path / "leak.jpg").rename(tmp_path / "test/leak.jpg")
    Image.open(sample / "tissue/0.jpg").save(tmp_path / "test/new.jpg")
    assert photos.duplicates(retin.index(tmp_path / "test")) == [[folder / "odd.png", leak]]
