"""Other tools' annotations: files as people save them, and exports as their readers see them."""

import io
import json
import shutil
from pathlib import Path

import globox
import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
import yaml
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from rasterio import warp

from retin.annotations import folders
from retin.annotations.coco import write_coco
from retin.annotations.cvat import write_cvat
from retin.annotations.geojson import write_geojson
from retin.annotations.labelme import write_labelme
from retin.annotations.pages import AnnotatedPage, Annotation, DataSet, ring_of
from retin.annotations.reading import read_categories, read_examples
from retin.annotations.voc import write_voc
from retin.annotations.yolo import write_yolo
from retin.errors import RetinError

SIZE, BOX = (100, 80), (10, 20, 40, 60)
ROW = "0 0.25 0.5 0.3 0.5"
FOLDER_WRITERS = {"voc": write_voc, "yolo": write_yolo, "labelme": write_labelme, "qupath": write_geojson}
WRITERS = FOLDER_WRITERS | {"coco.json": write_coco, "cvat.xml": write_cvat}


def picture(path, size=SIZE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, tuple(str(path).encode()[-12::4])).save(path, **options)
    return path


def save(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding)
    return path


def coco(*names, size=SIZE, label="cow", **annotation):
    return {
        "images": [{"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, name in enumerate(names)],
        "categories": [{"id": 5, "name": label}],
        "annotations": [
            {"image_id": n, "category_id": 5, "bbox": [10, 20, 30, 40]} | annotation for n in range(len(names))
        ],
    }


def voc(name="a.jpg", box=BOX, label="cow", more=""):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*box)
    thing = f"<object><name>{label}</name>{more}<bndbox>{corners}</bndbox></object>"
    return f"<annotation><filename>{name}</filename>{thing}</annotation>"


def labelme(name, label="cow"):
    return {"imagePath": name, "shapes": [{"label": label, "points": [BOX[2:], BOX[:2]], "shape_type": "rectangle"}]}


def cvat(shapes):
    return f'<annotations><image name="a.jpg" width="100" height="80">{shapes}</image></annotations>'


def qupath(ring=None, **properties):
    ring = ring_of(*BOX) if ring is None else ring
    return {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [ring.tolist()]},
        "properties": properties,
    }


def cows(folder, *names, size=SIZE):
    pages = [AnnotatedPage(folder / name, 1, size, [Annotation("cow", BOX, 0.9)]) for name in names]
    return DataSet(folder, ("cow",), pages)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def scattered(folder, pages, labels):
    """A data set with three random boxes on every page but the last."""
    random, annotated = np.random.default_rng(0), []
    for name, page in pages:
        corners = random.integers(0, 40, (3, 2))
        boxes = np.c_[corners, corners + random.integers(1, 40, (3, 2))]
        found = [Annotation(labels[random.integers(len(labels))], tuple(box), np.float32(0.5)) for box in boxes]
        annotated.append(AnnotatedPage(folder / name, page, SIZE, [] if (name, page) == pages[-1] else found))
    return DataSet(folder, ("unseen", *labels), annotated)


@pytest.fixture
def ordinary(tmp_path):
    pages = [(picture(tmp_path / "images" / f"{name}.jpg").name, 1) for name in "abcd"]
    return scattered(tmp_path / "images", pages, ["cow", "hen"])


@pytest.fixture
def awkward(tmp_path):
    photos = tmp_path / "photos"
    names = [
        "A.jpg",
        "a.jpg",
        "a.jpg.png",
        "a.png",
        "classes.jpg",
        "june/a.jpg",
        "scan.page2.png",
        "été <&>/a b.jpg",
        "z.png",
    ]
    for name in names:
        picture(photos / name)
    picture(photos / "scan.tif", save_all=True, append_images=[Image.new("RGB", SIZE)])
    pages = [("scan.tif", 1), ("scan.tif", 2), *((name, 1) for name in names)]
    return scattered(photos, pages, ["no", "007", "A", "a", '</name>"&: [x', "../../up", "two\nlines", "牛"])


def listed(data, folder):
    pages = ((page, one) for page in data.pages for one in page.annotations)
    return sorted((one.label, folder / data.name(page), one.box, page.page) for page, one in pages)


def flat(categories):
    return sorted((label, *(*one, 1)[:3]) for label, examples in categories.items() for one in examples)


# What retin writes


@pytest.mark.parametrize("name", WRITERS)
def test_exports_read_back_here_and_after_a_move(awkward, tmp_path, name):
    (out := tmp_path / "far/away").mkdir(parents=True)
    written = WRITERS[name](out / name, awkward)
    assert all(path.is_file() and path.is_relative_to(out) for path in written)
    assert flat(read_categories(out / name)) == listed(awkward, awkward.folder)

    moved = awkward.folder.rename(tmp_path / "moved")
    assert flat(read_categories(out / name, images=moved)) == listed(awkward, moved)
    if name != "yolo":
        assert flat(read_categories(out / name)) == listed(awkward, Path())


@pytest.mark.parametrize("name", WRITERS)
def test_a_copied_data_set_reads_as_the_copy(tmp_path, name):
    photo = picture(tmp_path / "old/images/a.jpg")
    WRITERS[name](tmp_path / "old" / name, cows(photo.parent, "a.jpg"))
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert read_examples(tmp_path / "new" / name) == [(tmp_path / "new/images/a.jpg", BOX)]


@pytest.mark.parametrize("name", FOLDER_WRITERS)
def test_exports_read_back_without_their_manifest(tmp_path, name):
    names = ["a.jpg", "a.png", "june/a.jpg", "b.page2.png"]
    for one in names:
        picture(tmp_path / "photos" / one)
    picture(tmp_path / "photos/scan.tif", save_all=True, append_images=[Image.new("RGB", SIZE)])
    data = scattered(tmp_path / "photos", [("scan.tif", 2), *((one, 1) for one in names), ("scan.tif", 1)], ["cow"])
    WRITERS[name](tmp_path / name, data)
    next((tmp_path / name).glob(".*")).unlink()
    assert flat(read_categories(tmp_path / name, images=data.folder)) == listed(data, data.folder)


def test_an_independent_reader_sees_the_same_boxes(ordinary, tmp_path):
    for name, write in WRITERS.items():
        write(tmp_path / name, ordinary)
    names = yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"]
    (tmp_path / "yolo/classes.txt").unlink()  # globox takes it for a picture's rows
    yolo = globox.AnnotationSet.from_yolo_v5(tmp_path / "yolo", image_folder=ordinary.folder)
    for seen in (
        globox.AnnotationSet.from_coco(tmp_path / "coco.json"),
        globox.AnnotationSet.from_cvat(tmp_path / "cvat.xml"),
        globox.AnnotationSet.from_pascal_voc(tmp_path / "voc"),
        globox.AnnotationSet.from_labelme(tmp_path / "labelme"),
        yolo.map_labels({str(n): name for n, name in names.items()}),
    ):
        boxes = [
            (box.label, Path(Path(one.image_id).name), tuple(map(round, box.ltrb)), 1)
            for one in seen
            for box in one.boxes
        ]
        assert len(seen) == 4 and sorted(boxes) == listed(ordinary, Path())


def average_precision(truth, found, kind="bbox"):
    evaluation = COCOeval(truth, found, kind)
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return evaluation.stats[0]


def test_coco_scores_full_marks_with_a_ground_truths_ids(ordinary, tmp_path):
    (plain,) = write_coco(tmp_path / "plain.json", ordinary)
    assert average_precision(COCO(plain), COCO(plain)) == pytest.approx(1)

    truth = json.loads(plain.read_text())
    for entry in truth["images"] + truth["categories"]:
        entry["id"] = 100 - entry["id"]
    for image in truth["images"]:
        image["file_name"] = "C:\\cows\\" + image["file_name"]
    for annotation in truth["annotations"]:
        annotation.update({key: 100 - annotation[key] for key in ("image_id", "category_id")})
    file = save(tmp_path / "truth.json", truth)
    (found,) = write_coco(tmp_path / "found.json", ordinary, ids_from=file)
    results = COCO(file).loadRes(json.loads(found.read_text())["annotations"])
    for detections in COCO(found), results:
        assert average_precision(COCO(file), detections) == pytest.approx(1)
    with pytest.raises(RetinError, match="is an input"):
        write_coco(file, ordinary, ids_from=file)


def test_borrowed_ids_are_never_guessed(tmp_path, caplog):
    truth = save(tmp_path / "truth.json", coco("a.jpg", label="Kuh"))
    (found,) = write_coco(tmp_path / "found.json", cows(tmp_path, "a/a.jpg", "a.jpg"), ids_from=truth)
    written = json.loads(found.read_text())
    assert [image["id"] for image in written["images"]] == [1, 0] and written["categories"][0]["id"] == 6
    assert "lacks 2 classes or pictures, such as 'cow'" in caplog.text
    for names, message in (["x/a.jpg", "y/a.jpg"], "do not tell"), (["b.jpg"], "none of these pictures"):
        with pytest.raises(RetinError, match=f"truth.json.*{message}"):
            write_coco(found, cows(tmp_path, *names), ids_from=truth)


def test_outlines_reach_the_readers_of_masks_and_polygons(tmp_path):
    triangle = Annotation(
        "cow", BOX, 0.9, np.array([(10, 20), (40, 20), (10, 60), (10, 20)]), {"area": 600, "hue": np.nan}
    )
    page = AnnotatedPage(picture(tmp_path / "a.jpg"), 1, SIZE, [triangle, Annotation("cow", (50, 0, 60, 10), 0.5)])
    data = DataSet(tmp_path, ("cow",), [page])
    for name, write in WRITERS.items():
        write(tmp_path / name, data)
        assert [box for _, box in read_examples(tmp_path / name)] == [BOX, (50, 0, 60, 10)]

    masks = COCO(tmp_path / "coco.json")
    assert [one["area"] for one in masks.anns.values()] == [600, 100]
    assert average_precision(masks, COCO(tmp_path / "coco.json"), "segm") == pytest.approx(1)
    about, _, geometries, columns = pyogrio.raw.read(tmp_path / "qupath/a.geojson")
    assert shapely.area(shapely.from_wkb(geometries)).tolist() == [600, 100]
    assert dict(zip(about["fields"], columns))["score"].tolist() == [0.9, 0.5]


@pytest.mark.parametrize("name", FOLDER_WRITERS)
def test_a_second_export_leaves_nothing_stale(tmp_path, name):
    for one in "a.jpg", "b/b.jpg":
        picture(tmp_path / one)
    WRITERS[name](tmp_path, cows(tmp_path, "a.jpg", "b/b.jpg"))
    WRITERS[name](tmp_path, cows(tmp_path, "a.jpg"))
    assert read_examples(tmp_path) == [(tmp_path / "a.jpg", BOX)]


@pytest.mark.parametrize("name", FOLDER_WRITERS)
def test_hand_made_and_corrected_files_are_never_lost(tmp_path, name):
    data, out = cows(tmp_path, "a.jpg", "b.jpg"), tmp_path / "out"
    corrected = WRITERS[name](out, data)[1]
    corrected.write_text(corrected.read_text() + "\n")
    save(tmp_path / corrected.name, "a week's work")
    before = contents(tmp_path)
    for folder, again in (out, data), (out, cows(tmp_path, "a.jpg", "c.jpg")), (tmp_path, data):
        with pytest.raises(RetinError, match=f"{corrected.name}' was made or changed outside retin"):
            WRITERS[name](folder, again)
    assert contents(tmp_path) == before


def test_an_interrupted_export_can_be_run_again(tmp_path, monkeypatch):
    write_voc(tmp_path, cows(tmp_path, "a.jpg", "b.jpg"))
    larger, write_text = cows(tmp_path, "a.jpg", "b.jpg", size=(200, 160)), folders.write_text

    def until_b(file, text):
        if file.name == "b.xml":
            raise KeyboardInterrupt
        write_text(file, text)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folders, "write_text", until_b)
        write_voc(tmp_path, larger)
    assert all("<width>200" in file.read_text() for file in write_voc(tmp_path, larger))


def test_nothing_is_written_outside_the_folder(tmp_path):
    for name in "elsewhere", "out":
        (tmp_path / name).mkdir()
    (tmp_path / "out/june").symlink_to(tmp_path / "elsewhere")
    for name, message in (
        ("june/a.jpg", "leads out of"),
        ("../a.jpg", "outside the collection"),
        ("\a.jpg", "XML cannot"),
    ):
        with pytest.raises(RetinError, match=message):
            write_voc(tmp_path / "out", cows(tmp_path / "photos", "first.jpg", name))
    assert not contents(tmp_path)
    with pytest.raises(RetinError, match="cannot write"):
        write_voc(picture(tmp_path / "a.jpg"), cows(tmp_path, "a.jpg"))


def test_a_geojson_target_is_a_file_or_a_folder_but_never_both(tmp_path):
    target, empty = tmp_path / "found.geojson", AnnotatedPage(tmp_path / "z.jpg", 1, SIZE, [])
    one, two = (
        DataSet(tmp_path, ("cow",), [*cows(tmp_path, *names).pages, empty]) for names in (["a.jpg"], ["a.jpg", "b.jpg"])
    )
    assert write_geojson(target, one) == [target]
    assert write_geojson(target, two) == [tmp_path / "found/a.geojson", tmp_path / "found/b.geojson"]
    assert not target.exists() and len(read_examples(target)) == 2
    assert write_geojson(target, one) == [target] and not (tmp_path / "found").exists()
    write_geojson(target, cows(tmp_path / "moved since", "june/a.jpg"))
    assert read_examples(target) == [(Path("june/a.jpg"), BOX)]

    save(target, qupath())
    write_geojson(target, two)
    assert json.loads(target.read_text()) == qupath()
    write_geojson(download := io.StringIO(), two)
    assert len(read_examples(save(tmp_path / "download.geojson", download.getvalue()))) == 2


def geotiff(path, crs, *transform):
    with rasterio.open(path, "w", "GTiff", *SIZE, 1, dtype="uint8", crs=crs, transform=rasterio.Affine(*transform)):
        return path


@pytest.mark.parametrize(
    "grid",
    [
        ("EPSG:32631", 0.1, 0, 499_000, 0, -0.1, 5e6),
        ("EPSG:3035", 40_000, 0, 2e6, 0, -40_000, 5e6),  # all of Europe
        ("EPSG:32660", 1000, 0, 800_000, 0, -1000, 1e6),  # across the antimeridian
        ("EPSG:4326", 3.6, 0, -180, 0, -2.25, 90),  # the world
    ],
)
def test_maps_are_written_in_degrees_and_read_back(tmp_path, grid):
    sheet = geotiff(tmp_path / "sheet.tif", *grid)
    for options in {"pixels": True, "flip": True}, {}:
        (file,) = write_geojson(tmp_path / "found.geojson", cows(tmp_path, "sheet.tif"), **options)
        assert read_examples(file) == [(sheet, BOX)]
    assert pyogrio.read_info(file)["crs"] == "EPSG:4326"
    sheet.unlink()
    with pytest.raises(RetinError, match="not pixels .* no GeoTIFF"):
        read_examples(file)


def test_other_tools_polygons_on_a_map(tmp_path):
    sheet = geotiff(tmp_path / "sheet.tif", "EPSG:32631", 10, 0, 499_000, 0, -10, 5e6)
    metres = ring_of(*BOX) * (10, -10) + (499_000, 5e6)
    degrees = np.transpose(warp.transform("EPSG:32631", "EPSG:4326", *metres.T))
    crs = {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32631"}}}
    for document in qupath(), qupath(degrees), qupath(metres) | crs:
        assert read_examples(save(tmp_path / "sheet.geojson", document)) == [(sheet, BOX)]
    for document, message in (
        (qupath(degrees + 1), "off the map"),
        (qupath() | {"crs": {"properties": {"name": "?"}}}, ""),
    ):
        with pytest.raises(RetinError, match=f"sheet.geojson.*{message}"):
            read_examples(save(tmp_path / "sheet.geojson", document))
    geotiff(sheet, "EPSG:4326", 3.6, 0, -180, 0, -2.25, 90)
    with pytest.raises(RetinError, match="could be degrees or pixels"):
        read_examples(save(tmp_path / "sheet.geojson", qupath()))


# What people bring


@pytest.mark.parametrize(
    "source, file, content, photo, decoy",
    [
        ("Annotations", "Annotations/a.xml", voc(), "JPEGImages/a.jpg", "JPEGImages/a.png"),
        (".", "voc/a.xml", voc("before renaming.jpg"), "a.JPG", "before renaming.jpg"),
        ("annotations/voc", "annotations/voc/a.xml", voc("a"), "images/june/a.jpg", "other/a.jpg"),
        ("labels", "labels/train/a.txt", ROW, "images/train/a.png", "images/val/a.png"),
        ("labels/train/a.txt", "labels/train/a.txt", ROW, "images/train/a.png", "images/a.png"),
        ("labels", "labels/a.txt", ROW, "images/a.png", "images/set/a.png"),
        (".", "train/labels/a.txt", ROW, "train/images/a.png", "valid/images/a.png"),
        (".", "a.v2.txt", ROW, "a.v2.png", "a.png"),
        ("json", "json/a.json", labelme("..\\my photos\\a.jpg"), "my photos/a.jpg", "images/a.jpg"),
        (".", "a.json", labelme("C:\\Users\\ann\\a.jpg"), "a.jpg", "images/a.jpg"),
        ("annotations", "annotations/instances_val2017.json", coco("a.jpg"), "val2017/a.jpg", "train2017/a.jpg"),
        ("all.json", "all.json", coco("/home/ann/june/a.jpg"), "images/june/a.jpg", "images/may/a.jpg"),
        ("all.json", "all.json", coco("june\\a.jpg"), "images/june/a.jpg", "a.jpg"),
        ("a.geojson", "a.geojson", [qupath()], "a.ome.tif", "b.tif"),
    ],
)
def test_pictures_are_found_where_tools_keep_them(tmp_path, source, file, content, photo, decoy):
    top = tmp_path / "set"
    save(top / file, content)
    picture(top / decoy)
    picture(top / photo)
    assert read_examples(top / source) == [(top / photo, BOX)]


def test_images_overrules_what_is_near(tmp_path):
    picture(tmp_path / "a.jpg")
    wanted = picture(tmp_path / "originals/june/a.jpg")
    files = {"a.xml": voc(), "a.txt": ROW, "a.json": labelme("a.jpg"), "b.json": coco("a.jpg"), "a.geojson": qupath()}
    for name, content in (files | {"b.csv": "file,x0,y0,x1,y1\na.jpg,10,20,40,60"}).items():
        for images in tmp_path / "originals", wanted:
            assert read_examples(save(tmp_path / name, content), images=images) == [(wanted, BOX)]
    assert read_examples(save(tmp_path / "drawn.geojson", qupath()), images=wanted) == [(wanted, BOX)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(tmp_path, encoding):
    photo = picture(tmp_path / "été.jpg")
    save(tmp_path / "classes.txt", "génisse\r\n\r\n", encoding)
    declared = '<?xml version="1.0" encoding="utf-8"?>' + voc(
        "e\u0301te\u0301.jpg" if "utf" in encoding else "", label="génisse"
    )
    files = {"été.xml": declared, "été.txt": ROW + "\r\n", "all.json": coco("été.jpg", label="génisse")}
    for name, content in files.items():
        assert read_categories(save(tmp_path / name, content, encoding)) == {"génisse": [(photo, BOX)]}


PART = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>"
TURNED = "<robndbox><cx>25</cx><cy>40</cy><w>40</w><h>30</h><angle>1.5707963</angle></robndbox>"
POINT = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}, "properties": None}
HALVES = [[ring_of(10, 20, 20, 30).tolist()], [ring_of(30, 50, 40, 60).tolist()]]


@pytest.mark.parametrize(
    "name, content, box",
    [
        ("a.xml", voc(more=PART), BOX),
        ("a.xml", voc(box=(0, 0, 1, 1), more=TURNED), BOX),
        ("a.xml", voc(box=(" 10.5 ", -2, 103, 60)), (10.5, 0, 100, 60)),
        ("a.xml", cvat('<ellipse label="cow" cx="25" cy="40" rx="20" ry="15" rotation="90"/><tag label="dark"/>'), BOX),
        ("a.xml", cvat('<polygon label="cow" points="10,20;40,30;20,60"/><points label="eye" points="1,2"/>'), BOX),
        (
            "a.xml",
            cvat(
                '<box label="cow" xtl="5" ytl="5" xbr="5" ybr="5"/>'
                '<mask label="cow" left="10" top="20" width="30" height="40"/>'
            ),
            BOX,
        ),
        ("a.txt", f"\n{ROW} 0.93\n\n", BOX),
        ("a.txt", "0.0\t0.1 0.25 0.4 0.25 0.4 0.75 9e-1", BOX),
        ("a.json", coco("a.jpg", bbox=[], segmentation=[[10, 20, 20, 20, 20, 30], [30, 50, 40, 50, 40, 60]]), BOX),
        ("a.json", coco("a.jpg", bbox=[5, 25, 40, 30], attributes={"rotation": 90}), BOX),
        ("a.json", coco("a.jpg", size=(50, 40)), (20, 40, 80, 80)),
        ("a.json", coco("a.jpg", size=(0, 0), bbox=["40", "60", "-30", "-40"]), BOX),
        ("a.json", qupath(ring_of(*BOX) * (1, -1)), BOX),
        ("a.geojson", [POINT, qupath(classification={"name": "cow"}), qupath(ring_of(0, 0, 9, 9))], BOX),
        ("a.geojson", qupath() | {"geometry": {"type": "MultiPolygon", "coordinates": HALVES}}, BOX),
    ],
)
def test_shapes_become_their_bounds(tmp_path, name, content, box):
    photo = picture(tmp_path / "a.jpg")
    assert read_examples(save(tmp_path / name, content)) == [(photo, box)]


def test_whole_pictures_are_labelled_by_tags_and_flags(tmp_path):
    flagged = {"imagePath": "a.jpg", "shapes": [], "flags": {"cow": True, "hen": False}}
    for name, content in ("a.json", flagged), ("a.xml", cvat('<tag label="cow"/>')):
        assert read_categories(save(tmp_path / name, content)) == {"cow": [Path("a.jpg")]}


def test_yolo_classes(tmp_path):
    photo = picture(tmp_path / "train/images/a.jpg")
    rows = save(tmp_path / "train/labels/a.txt", ROW)
    assert read_categories(tmp_path) == {"0": [(photo, BOX)]}
    settings = save(tmp_path / "data.yaml", "train: ../train/images\nnames: [no, yes]")
    elsewhere = save(tmp_path / "configs/cows.yaml", f"path: {tmp_path}\ntrain: [train/images]\nnames:\n  0: no")
    for source in tmp_path, rows, rows.parent, settings, elsewhere, save(tmp_path / "obj.data", "classes = 2"):
        assert read_categories(source) == {"no": [(photo, BOX)]}
    names = save(tmp_path / "obj.names", "cow")
    assert list(read_categories(names)) == ["cow"]
    with pytest.raises(RetinError, match="class 0 is 'no', but 'cow' in obj.names"):
        read_categories(tmp_path)
    save(rows, ROW + " 0.9 0.9 2")
    assert read_examples(save(settings, "names: [cow]\nkpt_shape: [1, 3]")) == [(photo, BOX)]


@pytest.mark.parametrize(
    "files, message",
    [
        ({"a.json": '{"images": ['}, "a.json.*Expecting value"),
        ({"a.json": [{"image_id": 1, "bbox": [1, 2, 3, 4]}]}, "holds no boxes"),
        ({"a.json": coco("a.jpg", iscrowd=1)}, "holds no boxes"),
        ({"a.json": coco("a.jpg", category_id=9)}, "a.json.*category 9"),
        ({"a.json": coco("a.jpg", bbox=[1, 2, 3])}, "a.json.*not x, y, width, height"),
        ({"a.json": coco("a.jpg", bbox=[1, 2, 3, float("nan")])}, "a.json.*expected a number"),
        ({"a.json": coco("a.jpg", size=(80, 80))}, "a.json.*annotated at 80 × 80 pixels, but is 100 × 80"),
        ({"a.json": coco("a.jpg", bbox=[200, 0, 9, 9])}, "a.json.*is outside 'a.jpg'"),
        ({"a.json": coco("sideways.jpg")}, "a.json.*EXIF"),
        ({"a.json": coco("/x/a.jpg", "/y/a.jpg")}, "a.json.*both lead to"),
        ({"a.json": labelme("a.jpg") | {"page": 2}}, "a.json.*no page 2"),
        ({"a.json": labelme("a.jpg") | {"shapes": [7]}}, "a.json"),
        ({"a.xml": "<annotation><object>"}, "a.xml.*no element found"),
        ({"a.xml": voc(box=(10, 20, 400, 600))}, "a.xml.*another size or orientation"),
        ({"a.xml": voc(box=(10, 20, "", 60))}, "a.xml.*expected a number"),
        ({"a.xml": "<annotations><track/></annotations>"}, "a.xml.*video"),
        ({"a.xml": voc(), "a.txt": ROW}, r"both YOLO \(a.txt\) and VOC \(a.xml\)"),
        ({"x/a.txt": ROW, "y/a.txt": ROW}, "a.txt.*both lead to"),
        ({"a.txt": ROW + "\n0 25 40 30 40"}, "a.txt.*line 2: expected fractions"),
        ({"a.txt": "3" + ROW[1:], "classes.txt": "cow"}, "a.txt.*no class 3"),
        ({"a.txt": "0 0,25 0,5 0,3 0,5"}, "a.txt.*line 1.*0,25"),
        ({"a.txt": ROW, "data.yaml": "names: [cow"}, "data.yaml"),
        ({"twin.txt": ROW}, "twin.txt.*twin.jpg' or .*twin.png"),
        ({"lost.txt": ROW}, "lost.txt.*not found"),
        ({"lost.geojson": qupath()}, "lost.geojson.*names no picture"),
        ({"notes.txt": "3 cows", "package.json": {}}, "holds no boxes"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, files, message):
    top, exif = tmp_path / "set", Image.Exif()
    exif[0x0112] = 6
    picture(top / "sideways.jpg", exif=exif)
    for name in "a.jpg", "twin.jpg", "twin.png":
        picture(top / name)
    for name, content in files.items():
        save(top / name, content)
    with pytest.raises(RetinError, match=message) as error:
        read_categories(top)
    assert "\n" not in str(error.value)


def test_sheets_are_sources_too(tmp_path):
    sheet = save(tmp_path / "boxes.csv", "file,label\na.jpg,cow\nb.jpg,hen\nc.jpg,")
    assert read_examples(file=sheet, label="cow") == read_examples(tmp_path, "COW") == [Path("a.jpg")]
    assert read_examples(save(tmp_path / "list.txt", "1 2 3.jpg\n2.jpg")) == [Path("1 2 3.jpg"), Path("2.jpg")]
    for arguments, message in ([sheet], "choose one of cow, hen$"), ([tmp_path / "gone.csv"], "No such file"):
        with pytest.raises(RetinError, match=message):
            read_examples(*arguments)
