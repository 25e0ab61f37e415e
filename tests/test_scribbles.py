"""Scribbles as people's tools save them, and as they get them wrong."""

import base64
import io
import json
import tracemalloc

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import maximum_filter
from skimage import data

import retin
from retin.annotations.pairing import read_scribbles
from retin.annotations.scribbles import strokes_from
from retin.errors import RetinError
from retin.images.georeference import georeference
from retin.images.loading import load_image
from retin.regions.strokes import Stroke, drawn

SIZE = 300, 200
LINES = {"red": (80, 150, 130, 165, 200, 145), "blue": (240, 20, 285, 100), "green": (215, 60, 295, 45)}
COLOURS = {"red": (237, 28, 36), "blue": (63, 72, 204), "green": (34, 177, 76)}
SQUARE, HOLE = [[10, 10], [50, 10], [50, 50], [10, 50]], [[20, 20], [30, 20], [30, 30], [20, 30]]


@pytest.fixture
def picture(tmp_path):
    (tmp_path / "photos").mkdir()
    Image.fromarray(data.coffee()).resize(SIZE).save(tmp_path / "photos/a.png")
    return tmp_path / "photos/a.png"


def masks(given, picture, page=1, is_copy=False):
    """Each class's mask; only a copy may read the picture."""
    size = load_image(picture).shape[1::-1]
    found = {}
    for stroke in strokes_from(given, picture, page, size, (lambda: load_image(picture)) if is_copy else pytest.fail):
        found[stroke.name] = found.get(stroke.name, False) | stroke.within((0, 0, *size), size)
    return found


def areas(given, picture, **options):
    return {name: mask.sum() for name, mask in masks(given, picture, **options).items()}


def brush(name, width=9, blur=0):
    mask = Image.new("L", SIZE)
    ImageDraw.Draw(mask).line(LINES[name], 255, width, "curve")
    return mask.filter(ImageFilter.GaussianBlur(blur))


def painted(under, colours=COLOURS, **options):
    under = under.convert("RGBA")
    for name, colour in colours.items():
        layer = Image.new("RGBA", SIZE, colour)
        layer.putalpha(brush(name, **options))
        under.alpha_composite(layer)
    return under


def check_paint(found, width=9):
    assert found.keys() == COLOURS.keys()
    for name, mask in found.items():
        true = np.asarray(brush(name, width)) > 0
        assert maximum_filter(true, 5)[mask].mean() > 0.98 and mask[true].mean() > 0.6


def labels(first=1, second=2, dtype=np.uint8):
    marks = np.zeros(SIZE[::-1], dtype)
    marks[10:20, 10:60], marks[100, 100:250] = first, second
    return marks


def paletted(marks, file):
    image = Image.fromarray(marks)
    image.putpalette([255, 255, 255, 9, 9, 9, 9, 9, 9])
    image.save(file)


def turned(marks, file):
    tags = Image.Exif()
    tags[0x0112] = 6
    Image.fromarray(np.rot90(marks)).save(file, exif=tags)


SAVERS = {
    "grey.png": lambda marks, file: Image.fromarray(marks).save(file),
    "grey.bmp": lambda marks, file: Image.fromarray(marks).save(file),
    "deep.png": lambda marks, file: Image.fromarray(marks.astype(np.uint16)).save(file),
    "rgb.png": lambda marks, file: Image.fromarray(marks).convert("RGB").save(file),
    "palette.png": paletted,
    "palette.tif": paletted,
    "turned.png": turned,
    "turned.tif": turned,
    "napari.tif": lambda marks, file: tifffile.imwrite(file, marks.astype(np.int32), compression="zlib"),
    "float.tif": lambda marks, file: tifffile.imwrite(file, marks.astype(np.float32)),
    "ilastik.npy": lambda marks, file: np.save(file, marks[..., None]),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_label_file_gives_its_raw_values(name, picture, tmp_path):
    SAVERS[name](labels(), tmp_path / name)
    found = masks(tmp_path / name, picture)
    assert found.keys() == {"1", "2"} and np.array_equal(found["1"] + 2 * found["2"], labels())


def test_label_arrays(picture):
    assert areas(labels(300, 60_000, np.uint16), picture) == {"300": 500, "60000": 150}
    assert areas(labels(dtype=float), picture) == areas(labels().tolist(), picture) == {"1": 500, "2": 150}
    assert areas(labels() > 0, picture) == {"1": 650}
    assert areas(labels()[::2, ::2], picture) == {"1": 500, "2": 300}


@pytest.mark.parametrize(
    "name, width, blur, shrink",
    [("a.png", 1, 0, 1), ("a.png", 12, 2, 1), ("a.jpg", 5, 0, 1), ("a.jpg", 12, 2, 1), ("a.jpg", 12, 1, 2)]
    + [("a.tif", 9, 0, 2), ("a.webp", 9, 0, 1), ("a.gif", 9, 0, 1)],
)
@pytest.mark.parametrize("under", ["picture", "white", "black"])
def test_paint_survives_saving(name, width, blur, shrink, under, picture, tmp_path):
    backdrop = Image.open(picture) if under == "picture" else Image.new("RGB", SIZE, under)
    copy = painted(backdrop, width=width, blur=blur).convert("RGB")
    copy.resize((SIZE[0] // shrink, SIZE[1] // shrink)).save(tmp_path / name)
    check_paint(masks(tmp_path / name, picture, is_copy=under == "picture"), width)


def test_ringing_leaves_no_specks(tmp_path):
    Image.fromarray(data.coffee()).resize((2400, 1600)).crop((1600, 100, 1900, 300)).save(tmp_path / "a.jpg")
    copy = Image.open(tmp_path / "a.jpg")
    ImageDraw.Draw(copy).line((20, 20, 60, 30), "red", 12)
    ImageDraw.Draw(copy).line((280, 10, 50, 190), "blue", 20)
    copy.save(tmp_path / "copy.jpg")
    strokes = strokes_from(tmp_path / "copy.jpg", tmp_path / "a.jpg", 1, SIZE, lambda: load_image(tmp_path / "a.jpg"))
    assert sorted(stroke.name for stroke in strokes) == ["blue", "red"]


def test_a_layer_in_any_form(picture, tmp_path):
    layer = painted(Image.new("RGBA", SIZE), blur=1)
    faint = np.array(layer)
    faint[..., 3] //= 3
    layer.save(tmp_path / "layer.png"), layer.save(tmp_path / "layer.tif")
    for given in layer, faint, np.asarray(layer) / 255, tmp_path / "layer.png", str(tmp_path / "layer.tif"):
        check_paint(masks(given, picture))
    ends = painted(Image.new("RGBA", SIZE), {"red": "black", "blue": "white"})
    assert masks(ends, picture).keys() == {"black", "white"}


@pytest.mark.parametrize("blank", ["white", "black"])
def test_a_painted_drawing_is_not_a_canvas(blank, picture):
    drawing = Image.new("RGB", SIZE, blank)
    ImageDraw.Draw(drawing).rectangle((10, 10, 60, 60), COLOURS["red"], "grey", 3)
    drawing.save(picture)
    check_paint(masks(painted(drawing), picture, is_copy=True))


def test_paints_of_one_word_stay_apart(picture):
    blues = painted(Image.open(picture), {"blue": (0, 0, 255), "green": (0, 0, 128)})
    assert masks(blues, picture, is_copy=True).keys() == {"blue", "#000080"}


def test_a_full_map_of_colours(picture):
    colours = np.array([(255, 0, 0), (255, 160, 160), (0, 0, 255)], np.uint8)
    stripes = np.arange(300)[None].repeat(200, 0) // 100
    assert areas(colours[stripes], picture) == {"red": 20_000, "pink": 20_000, "blue": 20_000}


@pytest.mark.parametrize(
    "given, cause",
    [
        (labels()[:150], "300 × 150 pixels, but the picture is 300 × 200"),
        (labels()[1:, 1:], "not cropped"),
        (labels().T, "on its side"),
        (labels(0, 0), "nothing is marked"),
        (np.zeros((200, 300, 4), np.uint8), "nothing is marked"),
        (np.full((200, 300, 3), 255, np.uint8), "nothing is marked"),
        (labels(-1, 2, int), "negative"),
        (labels(0.5, 2, float), "whole numbers, not 0.5"),
        (labels(np.nan, 2, float), "whole numbers, not nan"),
        (np.arange(60_000).reshape(200, 300) // 200, "299 labels is past the limit of 255"),
        (data.astronaut()[:200, :300], "photograph"),
        (data.camera()[:200, :300], "photograph"),
        (data.hubble_deep_field()[:200, :300], "photograph"),
        ((data.coins() * (data.coins() > 120))[:200, :300], "photograph"),
        (None, "expected labels"),
        ([], "nothing is marked"),
        ({"cow": []}, "nothing is marked"),
        ({"cow": labels()}, "several values"),
        ({"cow": (10, 10, 50, 50)}, "needs a mask"),
        ({"cow": [(1, 1), (9, 9)]}, "3 or more rows"),
        ({"cow": np.multiply(SQUARE, 20)}, "outside"),
        ([Stroke("cow", (290, 0, 310, 5), np.ones((5, 20), bool))], "outside"),
        ("nowhere.png", "No such file"),
    ],
)
def test_mistakes_are_named(given, cause, picture):
    with pytest.raises(RetinError, match=f"scribbles on 'a.png'.*{cause}"):
        masks(given, picture, is_copy=True)


def test_an_unpainted_copy_and_a_damaged_file(picture, tmp_path):
    Image.open(picture).save(tmp_path / "a.jpg", quality=50)
    for given in picture, tmp_path / "a.jpg":
        with pytest.raises(RetinError, match="nothing is marked"):
            masks(given, picture, is_copy=True)
    for name in "cut.png", "cut.npy", "cut.json":
        (tmp_path / name).write_bytes(picture.read_bytes()[:500])
        with pytest.raises(RetinError, match=name):
            masks(tmp_path / name, picture)


def test_a_mapping_of_classes(picture):
    dot = drawn("", [(200, 150)], SIZE, width=1)
    given = {"field": SQUARE, "pond": np.array([HOLE]), 3: [labels() == 2, dot]}
    assert areas(given, picture) == {"field": 1500, "pond": 100, "3": 151}
    assert areas([dot._replace(name="well")], picture) == {"well": 1}


def feature(kind, coordinates, name):
    properties = {"classification": {"name": name}} if name else {}
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


def geojson(move=np.array):
    square, hole, line = (move(np.array(part, float)).tolist() for part in (SQUARE, HOLE, [[0, 99.5], [300, 99.5]]))
    named = [feature("Polygon", [square, hole], "field"), feature("LineString", line, "road")]
    return json.dumps([*named, feature("Polygon", [hole], ""), feature("Polygon", [hole], "Region*")])


def labelme(*shapes, name="a.png", canvas=SIZE):
    listed = [dict(zip(("label", "shape_type", "points", "mask"), shape)) for shape in shapes]
    return json.dumps({"imagePath": name, "imageWidth": canvas[0], "imageHeight": canvas[1], "shapes": listed})


def png_text(mask):
    Image.fromarray(mask).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def coco(names, *segmentations):
    images = [{"id": n, "file_name": name, "width": 300, "height": 200} for n, name in enumerate(names)]
    annotations = [{"image_id": n, "category_id": 1, "segmentation": one} for n, one in enumerate(segmentations)]
    return json.dumps({"images": images, "categories": [{"id": 1, "name": "field"}], "annotations": annotations})


CVAT = """<annotations><image name="a.png" width="300" height="200">
<polygon label="field" points="10,10;50,10;50,50;10,50"/><polyline label="road" points="0,99.5;300,99.5"/>
<ellipse label="pond" cx="200" cy="50" rx="20" ry="10"/><tag label="sunny"/>
<mask label="hut" rle="1, 3, 2" left="5" top="150" width="3" height="2"/></image></annotations>"""
ROAD, FLAT_SQUARE = ("road", "linestrip", [[0, 99.5], [300, 99.5]]), np.ravel(SQUARE).tolist()
DOCUMENTS = {
    "a.geojson": (geojson(), {"field": 1500, "road": 900}),
    "a.json": (labelme(("field", "polygon", SQUARE), ROAD), {"field": 1600, "road": 900}),
    "lines.json": (labelme(ROAD), {"road": 900}),
    "half.json": (labelme(("field", "rectangle", [[25, 25], [5, 5]]), canvas=(150, 100)), {"field": 1600}),
    "mask.json": (labelme(("hut", "mask", [[5, 5], [8, 8]], png_text(np.eye(4, dtype=bool)))), {"hut": 4}),
    "cvat.xml": (CVAT, {"field": 1600, "road": 900, "pond": pytest.approx(200 * np.pi, abs=8), "hut": 3}),
    "coco.json": (coco(["a.png"], [FLAT_SQUARE, [100, 0, 110, 0, 110, 10, 100, 10]]), {"field": 1700}),
    "runs.json": (coco(["a.png"], {"size": [200, 300], "counts": [200, 400, 59_400]}), {"field": 400}),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_annotation_files(name, picture, tmp_path):
    text, expected = DOCUMENTS[name]
    (tmp_path / name).write_text(text)
    ((key, given),) = read_scribbles(tmp_path / name, picture.parent).items()
    assert key == picture and areas(given, picture) == expected == areas(tmp_path / name, picture)


def test_lines_are_still_no_examples(picture):
    picture.with_suffix(".geojson").write_text(geojson())
    assert retin.read_examples(picture.parent, "field") == [(picture, (10, 10, 50, 50))]
    with pytest.raises(RetinError, match="unknown label 'road'"):
        retin.read_examples(picture.parent, "road")


def test_a_file_of_many_pictures_gives_the_right_one(picture, tmp_path):
    file = tmp_path / "all.json"
    file.write_text(coco(["other/a.png", "photos/a.png"], [FLAT_SQUARE], [np.ravel(HOLE).tolist()]))
    assert areas(file, picture) == {"field": 100}
    file.write_text(labelme(ROAD, name="b.png"))
    assert areas(file, picture) == {"road": 900}  # the picture has been renamed
    Image.new("RGB", SIZE).save(picture.with_name("b.png"))
    with pytest.raises(RetinError, match="other pictures"):
        masks(file, picture)


def test_degrees_over_a_geotiff(tmp_path):
    grid = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 499_000, 0, -10, 5_000_000)}
    with rasterio.open(tmp_path / "map.tif", "w", "GTiff", *SIZE, 1, dtype="uint8", **grid):
        pass
    (tmp_path / "map.geojson").write_text(geojson(georeference(tmp_path / "map.tif")))
    ((picture, given),) = read_scribbles(tmp_path).items()
    assert areas(given, picture) == {"field": 1500, "road": 900}


def test_polygons_on_a_slide_take_little_memory(tmp_path):
    (tmp_path / "slide.geojson").write_text(geojson(lambda points: points * (130, 300)))
    tracemalloc.start()
    field, road = strokes_from(tmp_path / "slide.geojson", tmp_path / "slide.svs", 1, (40_000, 30_000), pytest.fail)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and field.box == (1300, 3000, 6500, 15_000) and road.mask.any(0).sum() > 39_000
    assert field.mask.mean() == pytest.approx(15 / 16, abs=0.002)


def save(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(labels()).save(top / name)


@pytest.mark.parametrize(
    "pairs, source, images",
    [
        ({"p/a.jpg": "s/a.png", "p/b.jpg": "s/B-scribbles.tif", "p/c_mask.jpg": "s/c_mask.png"}, "s", "p"),
        ({"p/x/a.jpg": "s/x/a_mask.png", "p/y/a.jpg": "s/y/a - Copy.jpg"}, "s", "p"),
        ({"p/a.jpg": "p/a_labels.png", "p/x/a.jpg": "p/x/a copy.jpg"}, "p", None),
        ({"p/a.png": "p/s/a.png", "p/x/b.png": "p/s/b.png"}, "p/s", "p"),
        ({"images/a.jpg": "labels/a.png"}, "labels", None),
        ({"images/a.jpg": "labels/a.png"}, ".", None),
        ({"p/a.jpg": "p/a_labels.png"}, "p/a_labels.png", None),
        ({"p/a.jpg": "mine.png"}, "mine.png", "p/a.jpg"),
    ],
)
def test_pairing(pairs, source, images, tmp_path):
    save(tmp_path, *pairs, *pairs.values())
    (tmp_path / next(iter(pairs))).with_name("unmarked.jpg").write_bytes((tmp_path / next(iter(pairs))).read_bytes())
    (tmp_path / next(iter(pairs.values()))).with_name("notes.txt").write_text("red is tumour")
    found = read_scribbles(tmp_path / source, images and tmp_path / images)
    assert found == {tmp_path / picture: tmp_path / file for picture, file in pairs.items()}


@pytest.mark.parametrize(
    "names, cause",
    [
        (["p/a.jpg", "s/b.png"], "b.png' has no picture"),
        (["p/a.jpg", "p/a.tif", "s/a.png"], "a.png' could belong to"),
        (["p/x/a.jpg", "p/y/a.jpg", "s/a.png"], "a.png' could belong to"),
        (["p/a.jpg", "s/a.png", "s/a_mask.png"], "both .*a.png' and .*a_mask.png'"),
        (["p/a.jpg", "s/.hidden.png"], "holds no scribbles"),
    ],
)
def test_unpaired_files(names, cause, tmp_path):
    save(tmp_path, *names)
    with pytest.raises(RetinError, match=cause):
        read_scribbles(tmp_path / "s", tmp_path / "p")


def test_a_stack_of_labels(tmp_path):
    pages = [Image.fromarray(data.camera()[:200, :300])] * 3
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    tifffile.imwrite(
        tmp_path / "a_labels.tif", np.stack([labels(), labels(0, 0), labels(0, 7)]), photometric="minisblack"
    )
    found = read_scribbles(tmp_path)
    assert list(found) == [tmp_path / "a.tif", (tmp_path / "a.tif", 3)]
    assert areas(found[tmp_path / "a.tif", 3], tmp_path / "a.tif", page=3) == {"7": 150}
