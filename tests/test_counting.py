import csv
import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image, ImageDraw

import retin
from retin.errors import RetinError
from retin.metrics import iou

GROUND, RED, PURPLE, DARK = (225, 215, 205), (190, 60, 60), (150, 90, 190), (45, 25, 70)


def square(x, y, radius):
    return int(x - radius), int(y - radius), int(x + radius), int(y + radius)


def draw(file, rng, discs, size=(256, 256)):
    """Paints (box, colour) discs on a noisy ground."""
    picture = Image.new("RGB", size, GROUND)
    for (x0, y0, x1, y1), colour in discs:
        ImageDraw.Draw(picture).ellipse((x0, y0, x1 - 1, y1 - 1), colour)
    noisy = np.asarray(picture) + rng.normal(0, 5, (*size[::-1], 3))
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, compress_level=1)


def scattered(rng, count, step, jitter, size=(256, 256)):
    """Centres, each in its own square of a grid."""
    grid = np.array([(x, y) for x in range(step, size[0] - 20, step) for y in range(step, size[1] - 20, step)])
    return rng.permutation(grid)[:count] + rng.integers(-jitter, jitter + 1, (count, 2))


def disc_folder(folder, seed, counts):
    """The true boxes of each picture; its last disc touches the one before."""
    rng, truth = np.random.default_rng(seed), {}
    for name, count in counts.items():
        centres = scattered(rng, count, 44, 6)
        centres[-1:] = centres[-2:-1] + (14, 0)
        truth[folder / name] = [square(x, y, 7) for x, y in centres]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        draw(folder / name, rng, [(box, RED) for box in truth[folder / name]])
    return truth


def first(truth, count):
    path, boxes = next(iter(truth.items()))
    return [(path, box) for box in boxes[:count]]


def placed(found):
    return list(zip(found.paths, found.boxes))


def boxes_on(found, path):
    return sorted(box for other, box in placed(found) if other == path)


def near(found, path, box):
    return [hit for hit in found if hit.path == path and iou(hit.box, box) >= 0.5]


def assert_finds(found, truth):
    assert dict(found.counts) == {path: len(boxes) for path, boxes in truth.items()}
    hits = list(found)
    assert [(path, box) for path in truth for box in truth[path] if len(near(hits, path, box)) != 1] == []


def rows_of(file):
    with open(file, newline="", encoding="utf-8-sig") as text:
        return list(csv.DictReader(text))


def typed(examples):
    return [word for path, box in examples for word in ("--like", f"{path}:{','.join(map(str, box))}")]


class Scene(NamedTuple):
    photos: retin.Collection
    truth: dict
    like: list | dict
    hits: retin.Ranking

    @property
    def found(self):
        return self.hits.detections.matches


def searched(folder, truth, like):
    photos = retin.index(folder, "paper")
    return Scene(photos, truth, like, photos.find(like))


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discs")
    truth = disc_folder(folder, 0, {"a.png": 10, "b.png": 7, "empty.png": 0, "more/c.png": 12, "more/d.png": 4})
    return searched(folder, truth, first(truth, 4))


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    """The dark spots inside the cells are not among the true spots."""
    folder, rng, truth = tmp_path_factory.mktemp("cells"), np.random.default_rng(1), {"cell": {}, "spot": {}}
    for path in (folder / f"{n}.png" for n in range(3)):
        centres = scattered(rng, 9, 54, 3)
        large, small = [square(x, y, 20) for x, y in centres[:4]], [square(x, y, 5) for x, y in centres[4:]]
        inner = [square(x + 4, y - 3, 5) for x, y in centres[1:4]]
        draw(path, rng, [(box, PURPLE) for box in large] + [(box, DARK) for box in small + inner])
        truth["cell"][path], truth["spot"][path] = large, small
    return searched(folder, truth, {name: first(boxes, 3) for name, boxes in truth.items()})


@pytest.fixture
def few(tmp_path):
    """Two pictures, free to be changed."""
    truth = disc_folder(tmp_path / "few", 2, {"a.png": 8, "b.png": 5})
    return retin.index(tmp_path / "few", "paper"), truth


def test_every_disc_is_found_once_and_an_empty_picture_counts_zero(discs):
    assert_finds(discs.found, discs.truth)
    assert discs.found.counts[discs.photos.folder / "empty.png"] == 0


def test_pictures_rank_by_their_best_object(discs):
    assert set(discs.hits.matches.paths) == {path for path, boxes in discs.truth.items() if boxes}
    assert discs.hits[-1].path.name == "empty.png"
    assert all(near([hit], hit.path, near(discs.found, hit.path, hit.box)[0].box) for hit in discs.hits.matches)
    assert discs.hits[1].score == max(hit.score for hit in discs.found if hit.path == discs.hits[1].path)


def test_a_higher_cut_keeps_the_likeliest(discs):
    every = discs.hits.detections
    cut = float(np.median(discs.found.probabilities))
    assert placed(every.above(0.5)) == placed(discs.found)
    assert 0 < len(every.above(cut)) < len(discs.found)
    assert placed(every.above(cut)) == placed(every)[: len(every.above(cut))]
    with pytest.raises(RetinError, match="probability"):
        every.above(80)


def test_objects_are_measured_and_outlined(discs):
    assert discs.found.areas == pytest.approx(np.pi * 7**2, rel=0.25)
    assert np.abs(discs.found.colours - RED).max() < 30
    for ring, box in zip(discs.found.outlines, discs.found.boxes):
        assert (ring[0] == ring[-1]).all() and iou((*ring.min(0), *ring.max(0)), box) > 0.6


def test_a_detection_has_a_mask_of_its_own_and_an_explanation(discs):
    hit = discs.found[10]
    (x0, y0, x1, y1), mask = hit.box, hit.mask
    assert mask.shape == (256, 256) and mask[(y0 + y1) // 2, (x0 + x1) // 2] > 0.9
    assert mask.sum() == pytest.approx(mask[y0:y1, x0:x1].sum()) == pytest.approx(discs.found.areas[10], rel=0.1)
    values = hit.explain().values
    assert values[(y0 + y1) * len(values) // 512, (x0 + x1) * len(values) // 512] > 0 >= values[0, 0]


def test_detections_and_counts_show_themselves(discs):
    assert discs.found[:5]._repr_html_().count("<img") == discs.hits._repr_html_().count("<img") == 5
    assert "33 in 5 files" in discs.found.counts._repr_html_()


def test_crops_hold_the_boxed_pixels_and_overwrite_nothing(discs, tmp_path):
    (hit,), (crop,) = discs.found[:1], discs.found[:1].crops_to(tmp_path)
    assert np.array_equal(Image.open(crop), Image.open(hit.path).crop(hit.box))
    crop.write_bytes(b"mine")
    assert len(set(discs.found.crops_to(tmp_path))) == len(discs.found) and crop.read_bytes() == b"mine"
    discs.found.crops_to(tmp_path)
    assert len(list(tmp_path.iterdir())) == len(discs.found) + 1


def test_tables_have_a_row_for_each_object_or_picture(discs, tmp_path):
    discs.found.to_csv(tmp_path / "objects.csv")
    discs.found.counts.to_csv(tmp_path / "counts.csv")
    rows = rows_of(tmp_path / "objects.csv")
    assert [tuple(int(row[key]) for key in ("x0", "y0", "x1", "y1")) for row in rows] == discs.found.boxes
    assert [float(row["area"]) for row in rows] == pytest.approx(discs.found.areas, abs=0.06)
    assert [int(row["count"]) for row in rows_of(tmp_path / "counts.csv")] == [10, 7, 0, 12, 4]


def test_within_counts_only_there_and_one_worker_finds_the_same(discs, tmp_path):
    alone = retin.index(discs.photos.folder, "paper", tmp_path, workers=1)
    found = alone.find(discs.like, within="more").detections.matches
    assert_finds(found, {path: boxes for path, boxes in discs.truth.items() if path.parent.name == "more"})
    same = [(hit.path, hit.box, hit.score) for hit in discs.found if hit.path.parent.name == "more"]
    assert [(hit.path, hit.box, hit.score) for hit in found] == same


def test_boxes_come_back_as_drawn_by_windows(discs):
    assert set(placed(discs.found[:4])) == set(discs.like)


def test_overlapping_boxes_come_back_as_drawn_by_regions(photos, cups):
    path, (x0, y0, x1, y1) = next(iter(cups.items()))
    drawn = [(x0, y0, x1, y1), (x0 + 11, y0, x1, y1 - 9), (x0, y0 + 13, x1 - 7, y1)]
    found = photos.find([(path, box) for box in drawn], within="scenes", parts=1).detections.matches
    assert boxes_on(found, path) == sorted(drawn)


def test_classes_are_counted_apart_and_a_spot_inside_a_cell_is_not_one(cells):
    for name, truth in cells.truth.items():
        assert_finds(cells.found.of_class(name), truth)
        assert set(cells.found.of_class(name).labels) == {name}
        assert cells.found.counts.by_class[name] == {path: len(boxes) for path, boxes in truth.items()}
    assert cells.found.labels == [hit.notes["label"] for hit in cells.found]
    with pytest.raises(RetinError, match="cell"):
        cells.found.of_class("platelet")


def test_hostile_class_names_stay_text(cells, tmp_path):
    names = ["../<script>&", "=1+1"]
    found = cells.photos.find(dict(zip(names, cells.like.values()))).detections.matches
    assert set(found.labels) == set(names)
    assert "<script>" not in found.counts._repr_html_() + found._repr_html_()
    assert {crop.resolve().parent.parent for crop in found.crops_to(tmp_path / "crops")} == {tmp_path / "crops"}
    found.to_csv(tmp_path / "objects.csv")
    assert {row["label"] for row in rows_of(tmp_path / "objects.csv")} == {names[0], "'=1+1"}
    found.to_voc(tmp_path / "voc")
    for name in names:
        assert len(retin.read_examples(tmp_path / "voc", name, cells.photos.folder)) == found.labels.count(name)


def test_confirming_rejecting_forgetting_and_undoing_change_one_box(discs):
    session = discs.photos.session(discs.like)
    assert placed(session.detections().matches) == placed(discs.found)
    asked = session.suggest_boxes(3)
    assert len(asked) == 3 and not {(hit.path, hit.box) for hit in asked} & set(discs.like)
    path = discs.photos.folder / "b.png"
    right, wrong = (near(discs.found, path, box)[0] for box in discs.truth[path][:2])
    session.label(like=[right], unlike=[wrong])
    found = session.detections().matches
    assert (path, right.box) in placed(found[:5])
    assert_finds(found, discs.truth | {path: [box for n, box in enumerate(discs.truth[path]) if n != 1]})
    assert not any(near(session.suggest_boxes(1000), path, hit.box) for hit in (right, wrong))
    session.forget([wrong])
    assert_finds(session.detections().matches, discs.truth)
    session.undo()
    assert not near(session.detections().matches, path, wrong.box)
    session.undo()
    assert placed(session.detections().matches) == placed(discs.found)


def test_boxes_can_be_moved_added_and_declared_complete(discs):
    session, path = discs.photos.session(discs.like), discs.photos.folder / "b.png"
    guess = near(session.detections().matches, path, discs.truth[path][0])[0]
    for nudge in (2, 1, 2, 1), (2, 1, 3, 1), (-2, -1, -2, -1):
        session.move(guess, moved := tuple(np.add(discs.truth[path][0], nudge).tolist()))
        (guess,) = near(session.detections().matches, path, moved)
        assert guess.box == moved and len(session.like) == 5
    session.label([(path, added := (3, 3, 17, 17))])
    session.answer(complete=path)
    assert boxes_on(session.detections().matches, path) == sorted([added, moved])
    session.undo()
    session.answer(complete=(path, (0, 0, 110, 256)))
    boxes = set(boxes_on(session.detections().matches, path))
    assert {box for box in boxes if box[0] < 100} <= {added, moved} <= boxes
    assert all(near(session.detections().matches, path, box) for box in discs.truth[path][1:] if box[0] > 110)


def test_a_guess_that_is_moved_far_does_not_stay_behind(discs):
    session, path = discs.photos.session(discs.like), discs.photos.folder / "b.png"
    guess = near(session.detections().matches, path, discs.truth[path][0])[0]
    session.move(guess, moved := tuple(np.add(guess.box, (0, 12, 0, 12)).tolist()))
    boxes = boxes_on(session.detections().matches, path)
    assert moved in boxes and not near(session.detections().matches, path, guess.box)


def test_assigning_boxes_to_classes_or_to_none(cells):
    session, path = cells.photos.session(), cells.photos.folder / "1.png"
    session.assign(cells.like)
    assert placed(session.detections().matches) == placed(cells.found)
    gone, renamed = (near(cells.found, path, box)[0] for box in cells.truth["spot"][path][:2])
    session.assign({None: [gone], "cell": [renamed]})
    found = session.detections().matches
    assert not near(found, path, gone.box)
    assert [hit.notes["label"] for hit in near(found, path, renamed.box)] == ["cell"]
    assert found.counts.by_class["cell"][path] == 5


@pytest.mark.parametrize("tile", [0, 128])
def test_a_named_session_resumes_with_the_exact_boxes(tile, few, tmp_path):
    folder, truth = few[0].folder, few[1]
    session = retin.index(folder, "paper", tmp_path / "store", tile=tile).session(first(truth, 3), name="discs")
    wrong = near(session.detections().matches, folder / "b.png", truth[folder / "b.png"][0])
    session.answer(unlike=wrong, complete=(folder / "a.png", (0, 0, 256, 20)))
    resumed = retin.open(tmp_path / "store").session(name="discs")
    found = resumed.detections().matches
    assert set(placed(found[:3])) == set(first(truth, 3)) and len(resumed.complete) == len(session.complete)
    assert_finds(found, truth | {folder / "b.png": truth[folder / "b.png"][1:]})
    resumed.forget([found[0]])
    assert len(resumed.like) == 2


@pytest.mark.parametrize("tile", [0, 128])
def test_forgetting_a_picture_withdraws_its_boxes(tile, few, tmp_path):
    folder, truth = few[0].folder, few[1]
    session = retin.index(folder, "paper", tmp_path / "store", tile=tile).session(first(truth, 3))
    session.forget(folder / "a.png")
    assert not session.like


@pytest.mark.parametrize("tile", [0, 128])
def test_a_box_drawn_again_a_little_wider_is_still_one_object(tile, few, tmp_path):
    folder, truth = few[0].folder, few[1]
    path, (x0, y0, x1, y1) = min(first(truth, 8), key=lambda example: np.abs(np.subtract(example[1], 128)).max())
    session = retin.index(folder, "paper", tmp_path / "store", tile=tile).session([(path, (x0, y0, x1, y1))])
    session.label([(path, (x0, y0, x1 + 2, y1))])
    assert len(near(session.detections().matches, path, (x0, y0, x1, y1))) == 1


@pytest.mark.parametrize("form", [retin.load_image, str], ids=["array", "file"])
def test_a_named_session_keeps_examples_from_outside(form, few, discs):
    photos, truth = few
    found = photos.session([(form(path), box) for path, box in discs.like], name="outside").detections().matches
    assert_finds(found, truth)
    resumed = retin.open(photos.folder).session(name="outside").detections().matches
    assert sorted(placed(resumed)) == sorted(placed(found))


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """A large scan, with discs on the seams of its tiles and of the pieces that it is read in; and a small one."""
    folder, rng = tmp_path_factory.mktemp("scans"), np.random.default_rng(3)
    seams = [(x + n - 2, 60 + 90 * n) for x in (256, 512, 666, 1000, 1333) for n in range(5)]
    centres = [*scattered(rng, 12, 110, 9, (2000, 400)) + (0, 520), *seams, (768, 512), (900, 500), (1024, 256)]
    boxes = [square(x, y, 7) for x, y in centres]
    draw(folder / "large.png", rng, [(box, RED) for box in boxes], (2000, 1000))
    return folder, {folder / "large.png": boxes} | disc_folder(folder, 4, {"small.png": 5})


@pytest.mark.parametrize("tile", [0, 256])
def test_objects_on_seams_are_counted_once(tile, scans, tmp_path):
    folder, truth = scans
    found = retin.index(folder, "paper", tmp_path / "store", tile=tile).find(first(truth, 4)).detections.matches
    assert_finds(found, truth)
    assert found.areas == pytest.approx(np.pi * 7**2, rel=0.25)
    found.to_geojson(tmp_path / "shapes")
    files = sorted((tmp_path / "shapes").glob("*.geojson"))
    assert [len(json.loads(file.read_text())["features"]) for file in files] == [40, 5]


def test_a_saved_model_finds_the_same_in_any_folder(discs, tmp_path):
    discs.found.model().save(tmp_path / "discs.retin")
    model, truth = retin.load_model(tmp_path / "discs.retin"), disc_folder(tmp_path / "new", 5, {"x.png": 6})
    original = discs.photos.folder / "b.png"
    truth[copy := tmp_path / "new/b.png"] = discs.truth[original]
    shutil.copy(original, copy)
    found = model.apply(tmp_path / "new").detections.matches
    assert_finds(found, truth)
    before, after = ({h.box: h.score for h in some if h.path.name == "b.png"} for some in (discs.found, found))
    assert after == pytest.approx(before, abs=1e-4)


def test_a_model_of_classes_keeps_their_names(cells, tmp_path):
    cells.found.model().save(tmp_path / "cells.retin")
    found = retin.load_model(tmp_path / "cells.retin").apply(cells.photos.folder).detections.matches
    assert found.counts.by_class == cells.found.counts.by_class


def test_the_model_of_a_session_with_boxes_in_classes_counts(cells):
    session = cells.photos.session()
    session.assign(cells.like)
    found = session.model().apply(cells.photos.folder).detections.matches
    assert found.counts.by_class == cells.found.counts.by_class


def test_coco_scores_high_against_the_truth(cells, discs, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    ids, kinds = {path: 70 - n for n, path in enumerate(cells.truth["cell"])}, {"spot": 3, "cell": 8}
    boxes = [(ids[p], kinds[k], box) for k, truth in cells.truth.items() for p in truth for box in truth[p]]
    truth = {
        "info": {},
        "images": [{"id": n, "file_name": path.name, "width": 256, "height": 256} for path, n in ids.items()],
        "categories": [{"id": n, "name": name} for name, n in kinds.items()],
        "annotations": [
            {"id": n, "image_id": i, "category_id": k, "bbox": [a, b, c - a, d - b], "area": 100, "iscrowd": 0}
            for n, (i, k, (a, b, c, d)) in enumerate(boxes, 1)
        ],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    cells.hits.detections.to_coco(tmp_path / "found.json", ids_from=tmp_path / "truth.json")
    written, known = json.loads((tmp_path / "found.json").read_text()), COCO(tmp_path / "truth.json")
    scoring = COCOeval(known, known.loadRes(written["annotations"]), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[1] > 0.95 and {one["name"]: one["id"] for one in written["categories"]} == kinds
    discs.found.to_coco(tmp_path / "discs.json")
    assert "empty.png" in [image["file_name"] for image in COCO(tmp_path / "discs.json").imgs.values()]


@pytest.mark.parametrize("place", ["voc", "yolo", "labelme", "cvat.xml"])
def test_exports_read_back(place, cells, discs, tmp_path):
    for scene, label in (cells, "spot"), (discs, "object"):
        (tmp_path / label).mkdir()
        getattr(scene.found, f"to_{place.removesuffix('.xml')}")(tmp_path / label / place)
        read = retin.read_examples(tmp_path / label / place, label, scene.photos.folder)
        wanted = scene.found.of_class(label) if scene is cells else scene.found
        assert sorted((path, tuple(map(round, box))) for path, box in read) == sorted(placed(wanted))


def test_count_prints_and_writes_and_its_model_counts_again(discs, command, tmp_path):
    folder, wanted = discs.photos.folder, [f"{path}\t{len(boxes)}" for path, boxes in discs.truth.items()]
    outputs = ["--table=t.csv", "--export=yolo=yolo", "--export=cvat=c.xml", "--crops=crops", "--save-model=m.retin"]
    status, lines, messages = command("count", folder, *typed(discs.like), *outputs)
    assert (status, lines) == (0, wanted) and "33 in 5 files" in messages
    assert [int(row["count"]) for row in rows_of(tmp_path / "t.csv")] == [10, 7, 0, 12, 4]
    assert len(list((tmp_path / "crops").iterdir())) == 33
    assert [len(retin.read_examples(tmp_path / place, images=folder)) for place in ("yolo", "c.xml")] == [33, 33]
    assert command("count", folder, "--model", "m.retin")[:2] == (0, wanted)


def test_count_keeps_a_session_and_find_lists_every_object(few, command):
    photos, truth = few
    wanted = [f"{path}\t{len(boxes)}" for path, boxes in truth.items()]
    assert command("count", photos.folder, *typed(first(truth, 3)), "--session", "s")[:2] == (0, wanted)
    status, lines, _ = command("find", photos.folder, "--session", "s", "--every", "--matches")
    assert status == 0 and [sum(str(path) in line for line in lines) for path in truth] == [8, 5]


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("", "example"),
        ("--export shapefile=out", "format"),
        ("--export voc", "FORMAT=PLACE"),
        ("--table t.xlsx", ".csv"),
        ("--model m.retin --like a.png", "--model"),
        ("--model missing.retin", "missing.retin"),
        ("--session unheard", "unheard"),
        ("--like a.png:1,1,900,900", "outside"),
        ("--like a.png:9,9,23,23 --table t.csv --output t.csv", "two outputs"),
    ],
)
def test_count_refuses_bad_options_in_words(options, word, discs, command, tmp_path):
    status, lines, _ = command("count", discs.photos.folder, *options.split())
    assert word in str(status) and not lines and not list(tmp_path.iterdir())


def test_one_example_in_a_collection_of_one_picture(tmp_path):
    truth = disc_folder(tmp_path, 6, {"only.png": 9})
    assert_finds(searched(tmp_path, truth, first(truth, 1)).found, truth)


@pytest.mark.parametrize("box", [(20, 20, 34, 34), (30, 30, 31, 31), (50, 50, 64, 64), (0, 9, 64, 10)], ids=str)
def test_an_odd_box_on_a_blank_picture_comes_back_alone(box, tmp_path):
    Image.new("RGB", (64 if box[2] == 64 else 128,) * 2, "white").save(path := tmp_path / "blank.png")
    found = searched(tmp_path, {}, [(path, box)]).hits.detections
    assert found.matches.boxes == [box] and np.isfinite(found.scores).all()
    assert found.matches.areas[0] > 0 and found.matches.colours == pytest.approx(255, abs=2)
    assert found[0].mask.max() > 0 and "<img" in found[:1]._repr_html_()


def test_a_disc_cut_by_the_edge_can_be_an_example(tmp_path):
    rng = np.random.default_rng(7)
    boxes = [square(x, y, 7) for x, y in scattered(rng, 8, 44, 6)]
    draw(path := tmp_path / "a.png", rng, [(box, RED) for box in [(246, -3, 260, 11), *boxes]])
    truth = {path: [(246, 0, 256, 11), *boxes]}
    assert_finds(searched(tmp_path, truth, first(truth, 3)).found, truth)


def test_a_deleted_file_is_named_and_not_counted_as_empty(few, caplog):
    photos, truth = few
    (photos.folder / "b.png").unlink()
    found = photos.find(first(truth, 3)).detections.matches
    assert "b.png" in caplog.text
    (photos.folder / "a.png").unlink()
    with pytest.raises(RetinError, match="a.png"):
        found.records()
    assert dict(found.counts) == {photos.folder / "a.png": 8}


def test_a_class_without_examples_is_refused(discs):
    for like in {"disc": discs.like, "ring": []}, {}, []:
        with pytest.raises(RetinError, match="at least one"):
            discs.photos.find(like)
    with pytest.raises(RetinError, match="box"):
        discs.photos.session("a.png").detections()


def test_an_empty_result_can_be_measured_and_exported(discs, tmp_path):
    none = discs.found[:0]
    assert list(none.counts.values()) == [0] * 5 and none.labels == none.outlines == none.crops_to(tmp_path) == []
    assert none.areas.shape == (0,) and none.colours.shape == (0, 3) and "<img" not in none._repr_html_()
    for kind in "coco", "geojson", "voc", "yolo", "labelme", "cvat", "json", "html":
        getattr(none, f"to_{kind}")(tmp_path / kind)
    written = json.loads((tmp_path / "coco").read_text())
    assert len(written["images"]) == len(list((tmp_path / "voc").rglob("*.xml"))) == 5 and not written["annotations"]


def test_an_empty_table_has_the_usual_columns(discs, tmp_path):
    discs.found[:0].to_csv(tmp_path / "none.csv")
    discs.found[:1].to_csv(tmp_path / "one.csv")
    assert (tmp_path / "none.csv").read_bytes().splitlines() == (tmp_path / "one.csv").read_bytes().splitlines()[:1]
