import json

import numpy as np
import pytest
from PIL import Image

import retin
from retin.learning.learners import LEARNERS
from retin.metrics import average_precision, iou


def judge(hits, cups):
    boxes = dict(zip(hits.paths, hits.boxes))
    located = np.mean([iou(boxes[path], box) >= 0.5 for path, box in cups.items()])
    return min(average_precision([path in cups for path in hits.paths]), located)


def mask_of(box):
    mask = np.zeros((240, 320), bool)
    mask[box[1] : box[3], box[0] : box[2]] = True
    return mask


def halves(x0, y0, x1, y1):
    return [(x0, y0, x1, (y0 + y1) // 2), (x0, (y0 + y1) // 2, x1, y1)]


FORMS = {
    "box": lambda path, box: (path, box),
    "mask": lambda path, box: (path, mask_of(box)),
    "array and box": lambda path, box: (retin.load_image(path), box),
    "crop": lambda path, box: retin.load_image(path, box=box),
    "stated parts": lambda path, box: (path, halves(*box)),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_example(form, photos, paper, cups):
    like = [FORMS[form](*pair) for pair in list(cups.items())[:3]]
    for collection in photos, paper:
        assert judge(collection.find(like, unlike=["scenes/01.jpg", "scenes/02.jpg"], within="scenes"), cups) > 0.75


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner(learner, paper, cups):
    assert judge(paper.find(list(cups.items())[:3], "scenes/01.jpg", "scenes", learner), cups) > 0.6


def test_stated_parts_and_constraints(photos, cups):
    hits = photos.find([(path, halves(*box)) for path, box in list(cups.items())[:2]], constraints=["vertical"])
    assert hits.model().detector.parts.rules[:, 0, 1].tolist() == [0, 0, 1] and hits[0].parts.shape == (2, 240, 320)
    assert len(photos.find(list(cups.items())[:2], parts=1, nodes=5)[0].parts) == 1


def test_a_set_of_regions_is_a_query(photos, cups):
    path, box = next(iter(cups.items()))
    regions = retin.fuzzy_regions(path)
    inside = [m for n, m in enumerate(regions.memberships) if mask_of(box)[regions.labels == n].mean() > 0.9][:4]
    assert average_precision([p in cups for p in photos.find((path, inside), within="scenes").paths]) > 0.75


def test_masks_detections_and_coco(sample, cups, tmp_path):
    (path, box), scene = next(iter(cups.items())), Image.open(sample / "grass/0.jpg")
    oval, places = Image.radial_gradient("L").resize((100, 92)).point(lambda v: 255 * (v < 175)), [(10, 20), (200, 130)]
    for place in places:
        scene.paste(Image.open(path).crop(box).resize((100, 92)), place, oval)
    scene.save(tmp_path / "two.png")
    (tmp_path / "scenes").symlink_to(sample / "scenes")
    hits = retin.index(tmp_path).find(
        [(tmp_path / "scenes" / p.name, b) for p, b in list(cups.items())[:4]], "scenes/01.jpg"
    )
    found = sorted((hit for hit in hits.detections.matches if hit.path.name == "two.png"), key=lambda hit: hit.box)
    assert len(found) == 2
    for hit, (x, y) in zip(found, places):
        truth = (x, y, x + 100, y + 92)
        assert iou(hit.box, truth) > 0.7 and hit.mask[mask_of(truth)].mean() > 10 * hit.mask[~mask_of(truth)].mean()
    hits.detections.matches.to_coco(tmp_path / "cups.json", "cup")
    coco = json.loads((tmp_path / "cups.json").read_text())
    assert len(coco["annotations"]) == len(hits.detections.matches) > len(hits.matches)
    assert len(coco["images"]) == len(hits)


def test_a_large_collection_uses_a_short_list(photos, cups, monkeypatch):
    monkeypatch.setattr("retin.detection.objects.SHORT", 40)
    hits = photos.find(list(cups.items())[:3], ["coffee/0.jpg", "scenes/01.jpg"])
    assert judge(hits, cups) > 0.7 and 10 <= len(hits.matches) < 50


def test_an_object_session(folder, sample, cups):
    (folder / "scenes").symlink_to(sample / "scenes")
    cups = {folder / "scenes" / path.name: box for path, box in cups.items()}
    session = retin.index(folder).session(list(cups.items())[:1], name="cups")
    asked = session.suggest(8)
    session.label([p for p in asked if p in cups], [p for p in asked if p not in cups])
    resumed = retin.open(folder).session(name="cups")
    assert all(example.marks is not None for example in resumed.like) and judge(resumed.ranking(), cups) > 0.8


@pytest.mark.parametrize(
    "where, message",
    [
        ((0, 0, 400, 100), "outside its image of 320 × 240"),
        ((50, 50, 50, 90), "empty"),
        ((90, 50, 40, 90), "empty"),
        ((1, 2, 3), "expected a box"),
        ((0, 0, np.nan, 5), "expected a box"),
        (np.zeros((240, 320)), "mask is empty"),
        (np.ones((24, 32)), r"mask of shape \(240, 320\)"),
    ],
)
def test_bad_boxes(where, message, photos):
    with pytest.raises(retin.RetinError, match=message):
        photos.find([("cat/0.jpg", where)])


def test_a_tiny_box_works(photos):
    assert np.isfinite(photos.find([("cat/0.jpg", (100, 100, 101, 101))]).scores).all()


def test_masks_stay_right_when_this_machine_cuts_other_regions(photos, cups, monkeypatch):
    hit = photos.find(list(cups.items())[:3])[5]
    exact = hit.mask > 0.5
    monkeypatch.setattr("retin.detection.regional.fuzzy_regions", lambda image, *_, **__: retin.fuzzy_regions(image, 3))
    coarse = hit.mask > 0.5
    assert 0.7 < (exact & coarse).sum() / (exact | coarse).sum() < 1
