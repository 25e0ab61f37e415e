"""Sessions with many classes, probabilities, estimates, models and doubtful labels."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import retin
from retin.metrics import iou

KINDS = {kind: [f"{kind}/0.jpg", f"{kind}/1.jpg"] for kind in ("brick", "cat", "rocket")}


def name_them(session, paths):
    session.assign({p.parent.name: [q for q in paths if q.parent == p.parent] for p in paths})


def blobs(count, classes, spread=0.25, seed=0):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(classes, size=count)
    vectors = np.random.default_rng(0).normal(size=(classes, 16))[kinds] + rng.normal(0, spread, (count, 16))
    return retin.from_vectors([f"/pile/{kind}/{n}" for n, kind in enumerate(kinds)], vectors)


def accuracy(classes):
    return np.mean([path.parent.name == name for name, hits in classes.items() for path in hits.paths])


@pytest.mark.parametrize("count", [600, 4500])  # the second is more than one pile
def test_questions_find_every_class(count):
    session, asked = blobs(count, 12).session(), []
    for _ in range(2):
        name_them(session, batch := session.suggest(8))
        asked += batch
    classes = session.classes()
    assert len(set(asked)) == 16 and len(classes) == 12 and sum(map(len, classes.values())) == count
    assert accuracy(classes) > 0.99 and all(hits.probabilities.mean() > 0.9 for hits in classes.values())


@pytest.mark.parametrize("name", [None, "kinds"])
def test_none_skip_forget_and_undo(name, folder):
    session = retin.index(folder, "paper").session(name=name)
    session.assign({"cat": ["cat/0.jpg", "rocket/5.jpg"], "wall": "brick/0.jpg", None: "rocket/0.jpg"})
    session.skip(skipped := session.suggest(3))
    session.forget("rocket/5.jpg")
    if name:
        session = retin.index(folder).session(name=name)
    assert {kind: len(some) for kind, some in session.assigned.items()} == {"cat": 1, "wall": 1, None: 1}
    assert len(asked := session.suggest(99)) == 24 and not set(asked) & set(skipped)
    assert folder / "rocket/5.jpg" in session.classes()[None].paths
    session.undo()
    assert folder / "rocket/5.jpg" in session.classes()["cat"].paths[:2]


def test_forgetting_in_a_search(photos, sample):
    session = photos.session(["cat/0.jpg", ("cat/1.jpg", (9, 9, 99, 99)), sample / "cat/2.jpg"], "brick/0.jpg")
    session.forget([("cat/1.jpg", (9, 9, 99, 99)), "cat/2.jpg"])
    assert np.array_equal(session.ranking().scores, photos.search("cat/0.jpg", "brick/0.jpg").scores)


@pytest.mark.parametrize(
    "act, message",
    [
        (lambda s: s.assign({"a": "cat/3.jpg", "b": "cat/3.jpg"}), "two classes"),
        (lambda s: s.assign({"": "cat/3.jpg"}), "named by some text"),
        (lambda s: s.label("cat/3.jpg"), "use `assign`"),
        (lambda s: s.ranking(), "classes"),
        (lambda s: s.forget("cat/9.jpg"), "no such answer"),
        (lambda s: s.classes(reject=50), "a probability"),
    ],
)
def test_a_refusal_changes_nothing(act, message, photos):
    session = photos.session()
    session.assign(KINDS)
    with pytest.raises(retin.RetinError, match=message):
        act(session)
    assert sum(map(len, session.assigned.values())) == 6


def test_rejecting_and_a_named_learner(photos):
    classes = photos.classify(KINDS, reject=0.9)
    assert {*photos.named("retina/").paths} <= {*classes[None].paths} and sum(map(len, classes.values())) == len(photos)
    assert {*photos.named("cat/").paths} <= {*classes["cat"].paths} and classes["cat"].probabilities.min() >= 0.9
    assert accuracy(photos.classify(KINDS, within=["brick", "cat"], learner="knn")) == 1


def test_kinds_that_nobody_named_are_rejected():
    today, tomorrow = blobs(600, 12), blobs(300, 12, seed=1)
    session = today.session()
    session.assign({str(kind): today.named(f"{kind}/").paths[-3:] for kind in range(2, 10)})
    for classes in session.classes(reject=0.5), session.model().apply(tomorrow, reject=0.5):
        assert {path.parent.name for path in classes[None].paths} == {"0", "1", "10", "11"}
        assert accuracy({name: classes[name] for name in classes if name}) == 1


def test_matches_are_cut_on_probabilities(photos, cups):
    for hits in photos.search("cat/0.jpg", "brick/0.jpg"), photos.find(list(cups.items())[:3]):
        chances = hits.probabilities
        assert (np.diff(chances) <= 0).all() and chances[0] > 0.999 and chances[-1] < 0.1
        assert len(hits.matches) == (chances > 0.5).sum() and hits.records()[9]["probability"] == round(chances[9], 4)
    with pytest.raises(retin.RetinError, match="have probabilities"):
        _ = photos.outliers().probabilities


def test_a_stranger_matches_nothing_but_a_newcomer_does(photos, sample):
    cloth = np.kron(np.indices((12, 16)).sum(0) % 2, np.ones((20, 20)))[..., None] * (0, 255, 0) + (255, 0, 255)
    assert not photos.search(cloth.astype(np.uint8)).matches
    assert len(photos.search(Image.open(sample / "cat/0.jpg").rotate(3)).matches) >= 5


def test_a_target_that_is_nearly_everything():
    rng = np.random.default_rng(0)
    vectors = np.vstack([rng.normal(0, 1, (270, 16)), rng.normal(2, 1, (30, 16))])
    paths = [f"/p/{n}" for n in range(300)]
    matches = {
        int(path.name) for path in retin.from_vectors(paths, vectors).search(paths[:8], paths[-3:]).matches.paths
    }
    assert len(matches & {*range(270)}) > 230 and len(matches - {*range(270)}) < 10


def test_checks_reveal_kinds_that_were_never_seen():
    held, recalls = [], []
    for seed in range(10):
        pile = blobs(400, 8, seed=seed)
        wanted = {path for path in pile.paths if path.parent.name in "012"}
        session = pile.session(pile.named("0/").paths[:4])
        assert session.estimate().checks and len(wanted & {*session.ranking().matches.paths}) < 0.5 * len(wanted)
        for _ in range(3):
            checks = session.estimate(margin=0).checks
            session.label([p for p in checks if p in wanted], [p for p in checks if p not in wanted])
        estimate = session.estimate()
        recalls.append(len(wanted & {*session.ranking().matches.paths}) / len(wanted))
        held.append(estimate.checked == 30 and estimate.recall.low <= recalls[-1] <= estimate.recall.high)
    assert sum(held) >= 8 and np.mean(recalls) > 0.8


def test_an_estimate_of_accuracy_narrows_round_the_truth():
    session, widths = blobs(700, 6, spread=1.5).session(), []
    name_them(session, session.suggest(18))
    for _ in range(8):
        estimate = session.estimate(margin=0)
        widths.append(estimate.accuracy.high - estimate.accuracy.low)
        truth = accuracy(session.classes())
        name_them(session, estimate.checks)
    assert estimate.accuracy.low < truth < estimate.accuracy.high and widths[-1] < 0.7 * widths[0]


@pytest.mark.parametrize("signature", ["rich", "paper"])
def test_a_model_scores_alike_in_any_folder_and_process(signature, folder, sample, tmp_path):
    session = retin.index(folder, signature).session()
    session.assign(KINDS)
    for _ in range(2):  # it may replace itself
        session.model().save(tmp_path / "kinds.retin")
    (tomorrow := tmp_path / "tomorrow").mkdir()
    for name in "cat/7.jpg", "coffee/0.jpg":
        shutil.copy(sample / name, tomorrow)
    command = [Path(sys.executable).with_name("retin"), "apply", "kinds.retin", tomorrow, "-o", "out.json"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    there = next(row for row in json.loads((tmp_path / "out.json").read_text()) if row["path"].endswith("7.jpg"))
    here = session.model().apply(folder)
    (same,) = (row for row in here.records() if row["path"].endswith("cat/7.jpg"))
    assert (there["label"], there["score"]) == ("cat", same["score"]) and accuracy(here) == 1
    assert len(list(tomorrow.iterdir())) == 2


def test_a_model_of_a_search_of_your_own_vectors_or_signature(folder, tmp_path):
    today, tomorrow = blobs(500, 6), blobs(300, 6, seed=1)
    today.session(today.named("3/").paths[:2]).model().save(tmp_path / "three.retin")
    assert {*retin.load_model(tmp_path / "three.retin").apply(tomorrow).matches.paths} == {*tomorrow.named("3/").paths}
    with pytest.raises(retin.RetinError, match="from_vectors"):
        retin.load_model(tmp_path / "three.retin").apply(folder)

    def colour(image):
        return image.mean((0, 1))

    retin.index(folder, colour).session("cat/0.jpg").model().save(tmp_path / "own.retin")
    assert retin.load_model(tmp_path / "own.retin", colour).apply(folder).paths[0].parent.name == "cat"
    for signature, message in (None, "pass it again"), (lambda image: image.std((0, 1)), "has changed"):
        with pytest.raises(retin.RetinError, match=message):
            retin.load_model(tmp_path / "own.retin", signature).apply(folder)


def test_a_bad_model_file_is_named_and_runs_nothing(photos, sample, tmp_path):
    photos.session("cat/0.jpg").model().save(path := tmp_path / "a.retin")
    arrays, whole = dict(np.load(path)), path.read_bytes()
    newer = np.frombuffer(arrays["retin-model"].tobytes().replace(b'"format": 1', b'"format": 9'), np.uint8)
    np.savez(tmp_path / "newer.npz", **arrays | {"retin-model": newer})
    np.savez(tmp_path / "pickled.npz", **arrays | {"weights": np.array([print])})
    path.write_bytes(whole[:5000])
    for file, message in ("newer.npz", "newer format 9"), ("pickled.npz", "pickle"), (path, "cannot load"):
        with pytest.raises(retin.RetinError, match=message):
            retin.load_model(tmp_path / file)
    with pytest.raises(retin.RetinError, match="not a retin model"):
        retin.load_model(sample / "cat/0.jpg")


def test_class_names_stay_text_in_tables_and_folders(folder, tmp_path):
    classes = retin.index(folder, "paper").classify(dict(zip(["../up", "=1+1", "..\\UP"], KINDS.values())))
    classes.to_csv(tmp_path / "classes.csv")
    with open(tmp_path / "classes.csv", encoding="utf-8-sig") as file:
        assert {row["label"] for row in csv.DictReader(file)} == {"../up", "'=1+1", "..\\UP"}
    copies = classes.copy_to(tmp_path / "sorted")
    assert {copy.parent.name for copy in copies} == {"_._up", "=1+1", "_._UP (2)"} and len(copies) == 30


def test_covering_the_reddest_part_lowers_the_score_most(photos, cups, tmp_path):
    session, on_the_cup = photos.session([f"coffee/{n}.jpg" for n in range(3)]), []
    for hit in session.ranking().among(photos.search("cat/0.jpg", within=list(cups)).entries):
        heat, (x0, y0, x1, y1) = np.asarray(hit.explain()), cups[hit.path]
        y, x = (np.unravel_index(heat.argmax(), heat.shape) * np.divide((240, 320), heat.shape)).astype(int)
        on_the_cup.append(x0 <= x <= x1 and y0 <= y <= y1)
        for name, (u, v) in ("red", (x, y)), ("other", ((x + 160) % 320, (y + 120) % 240)):
            picture = Image.open(hit.path)
            picture.paste("grey", (u - 40, v - 30, u + 40, v + 30))
            picture.save(tmp_path / f"{hit.path.stem} {name}.png")
    scores = {hit.path.stem: hit.score for hit in session.model().apply(tmp_path)}
    lowered = [scores[f"{path.stem} red"] < scores[f"{path.stem} other"] for path in cups]
    assert np.mean(on_the_cup) > 0.8 and np.mean(lowered) > 0.8


def test_a_large_sorting_reuses_its_pile_and_agrees_with_its_model(monkeypatch):
    monkeypatch.setattr("retin.collection.sorting.LARGEST_PILE", 100)
    photos = blobs(400, 4)
    session = photos.session()
    for _ in range(3):
        for path in session.suggest(4):
            session.assign({path.parent.name: path})
        classes, applied = session.classes(), session.model().apply(photos)
        for name, hits in classes.items():
            assert set(hits.paths) == set(applied[name].paths)


def test_the_whole_journey_from_a_shell(command, folder):
    def give(lines, *more):
        answers = [word for line in lines for word in ("--class", f"{Path(line).parent.name}={line}")]
        return command("answer", folder, "kinds", *answers, *more)

    assert "no session" in command("classify", folder, "--session", "kinds")[0]
    assert "3 answers in 3 classes" in give(command("ask", folder, "kinds", "-n", 3)[1])[2]
    assert "accuracy" in (estimate := command("estimate", folder, "kinds"))[2]
    give(estimate[1], "--checks")
    assert f"from {len(estimate[1])} checks" in command("estimate", folder, "kinds")[2]
    outputs = "-o", "kinds.csv", "--copy-to", "sorted", "--save-model", "kinds.retin"
    lines = command("classify", folder, "--session", "kinds", *outputs)[1]
    assert sorted(lines) == sorted(command("apply", "kinds.retin", folder)[1]) and f"{folder}/cat/5.jpg\tcat" in lines
    Path("sorted/cat/5.jpg").rename("sorted/brick/stray.jpg")
    assert command("doubtful", "sorted", "-n", 1)[1] == [f"{Path('sorted/brick/stray.jpg').absolute()}\tbrick\tcat"]
    assert len(command("doubtful", folder, "kinds.csv", "-n", 0)[1]) == 30

    command("search", folder, "--like", "cat/0.jpg", "--session", "cats")
    command("answer", folder, "cats", "--unlike", "brick/0.jpg", "--like", "cat/1.jpg", "--like", "cat/2.jpg")
    for line in command("ask", folder, "cats", "-n", 3)[1]:
        command("answer", folder, "cats", "--like" if Path(line).parent.name == "cat" else "--unlike", line)
    assert len(command("search", folder, "--session", "cats", "--matches", "--save-model", "cats.retin")[1]) == 10
    assert sorted(command("apply", "cats.retin", folder)[1]) == sorted(map(str, folder.glob("cat/*")))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_smallest_piles(count, folder, tmp_path):
    (tiny := tmp_path / "tiny").mkdir()
    for kind in list(KINDS)[:count]:
        shutil.copy(folder / kind / "5.jpg", tiny / f"{kind}.jpg")
    session = retin.index(tiny, "paper").session()
    assert len(session.suggest(9)) == count
    session.assign({kind: folder / kind / "0.jpg" for kind in KINDS})
    for classes in session.classes(), session.model().apply(tiny):
        assert all(path.stem == name for name, hits in classes.items() for path in hits.paths)
    assert 0 <= session.estimate().accuracy.low <= 1


def test_a_selected_colour_space_is_carried_by_a_model_and_blocks_no_refresh(command, folder):
    session = retin.index(folder, "paper", colour_space="select").session()
    session.assign(KINDS)
    assert accuracy(session.model().apply(folder)) == 1
    retin.index(folder, "rich")
    (folder / "cat/9.jpg").unlink()
    assert len(command("outliers", folder, "-n", 0)[1]) == 29


def test_estimating_a_find_and_explaining_a_class(photos, cups):
    session = photos.session(list(cups.items())[:3])
    checks = session.estimate(margin=0).checks
    session.label([path for path in checks if path in cups], [path for path in checks if path not in cups])
    assert session.estimate().checked == 10
    assert np.asarray(photos.classify(KINDS)["cat"][3].explain()).max() > 0


def test_a_model_of_an_object_scores_alike_in_any_folder(command, photos, sample, cups, tmp_path):
    like = [f"--like={path}:{','.join(map(str, box))}" for path, box in list(cups.items())[:4]]
    assert not command("find", sample, *like, "--no-refresh", "--save-model", "cups.retin")[0]
    model, (path, box) = retin.load_model(tmp_path / "cups.retin"), list(cups.items())[7]
    scenes = {hit.path: hit for hit in model.apply(sample / "scenes")}
    assert set(list(scenes)[:14]) == set(cups) and iou(scenes[path].box, box) > 0.5
    (tmp_path / "one").mkdir()
    shutil.copy(path, tmp_path / "one")
    (alone,) = model.apply(tmp_path / "one")
    assert alone.box == scenes[path].box and alone.score == pytest.approx(scenes[path].score, abs=1e-4)
    assert "reject is for a model of classes" in command("apply", "cups.retin", "one", "--reject", 0.5)[0]


def test_a_model_shows_deep_frames_as_it_learned_them(tmp_path):
    rng, wave = np.random.default_rng(0), np.sin(np.arange(64) / 3) + 1
    for name, peak in ("dim", 300), ("bright", 1400):
        (tmp_path / name).mkdir()
        for n in range(6):
            tifffile.imwrite(tmp_path / name / f"{n}.tif", rng.poisson(np.outer(wave, wave) * peak / 4).astype("u2"))
    model = retin.index(tmp_path, "paper").search("dim/0.tif", "bright/0.tif").model()
    together, alone = model.apply(tmp_path).matches, model.apply(tmp_path / "dim")
    assert len(together) == 6 and np.allclose(together.scores, alone.scores, atol=1e-4)


def test_answers_of_several_kinds_are_one_step(photos):
    session = photos.session()
    with pytest.raises(retin.RetinError, match="no such example"):
        session.answer(like="cat/0.jpg", unlike="brick/0.jpg", skip="missing.jpg")
    assert not session.like and not session.unlike
    session.answer(like="cat/0.jpg", unlike="brick/0.jpg", skip="cat/1.jpg")
    session.undo()
    assert not session.like and not session.unlike
