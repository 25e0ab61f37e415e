"""From scribbles to class maps, areas and files, in Python and at the command line."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
import tifffile
from PIL import Image, ImageDraw
from rasterio import CRS, Affine, warp

import retin
from retin.errors import RetinError
from retin.indexing import scenes

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

NAMES = ["field", "pond", "roof"]
LEGEND = dict(enumerate(NAMES, 1))
COLOURS = np.array([(0, 0, 0), (170, 180, 130), (70, 100, 140), (150, 90, 80)])
WIDTH, HEIGHT = 120, 90
BOXES = {"field": (8, 8, 30, 14), "pond": (70, 14, 100, 20), "roof": (20, 62, 44, 68)}


def layout(width=WIDTH, height=HEIGHT):
    """A field, with a pond at the upper right and a roof at the lower left."""
    truth = np.ones((height, width), np.uint8)
    truth[: height * 4 // 9, width // 2 :] = 2
    truth[height * 5 // 9 :, : width // 2] = 3
    return truth


def picture(truth, seed=0):
    noise = np.random.default_rng(seed).normal(0, 5, (*truth.shape, 3))
    return (COLOURS[truth] + noise).clip(0, 255).astype(np.uint8)


def scribbled(numbers=(1, 2, 3), zoom=1):
    labels = np.zeros((HEIGHT * zoom, WIDTH * zoom), np.min_scalar_type(max(numbers)))
    for number, box in zip(numbers, BOXES.values()):
        x0, y0, x1, y1 = np.multiply(box, zoom)
        labels[y0:y1, x0:x1] = number
    return labels


def outline(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def collection(folder, pictures, **settings):
    for name, image in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)
    return retin.index(folder, **settings)


def assert_close(labels, truth, share=0.97):
    assert labels.shape == truth.shape
    assert (labels == truth).mean() >= share


def rows_of(file):
    with open(file, newline="", encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


TRUTH, SCRIBBLES = layout(), scribbled()
TRUTHS = {"a.png": TRUTH, "b.png": TRUTH[::-1], "sub/c.png": TRUTH[:, ::-1]}
PICTURES = {name: picture(truth, seed) for seed, (name, truth) in enumerate(TRUTHS.items())}
POLYGONS = {name: outline(*box) for name, box in BOXES.items()}


@pytest.fixture(scope="module")
def farms(tmp_path_factory):
    """Three pictures; tests must not change them."""
    return collection(tmp_path_factory.mktemp("farms"), PICTURES)


@pytest.fixture(scope="module")
def maps(farms):
    return farms.segment({"a.png": SCRIBBLES}, NAMES)


@pytest.fixture
def own(tmp_path):
    """The same pictures, free to be changed, with `scribbles/` beside them."""
    (tmp_path / "scribbles").mkdir()
    Image.fromarray(SCRIBBLES).save(tmp_path / "scribbles/a_labels.png")
    return collection(tmp_path / "farms", PICTURES)


# Scribbles and classes


def test_strokes_on_one_picture_map_them_all(farms, maps):
    assert maps.legend == LEGEND and list(maps) == [farms.folder / name for name in TRUTHS]
    for name, truth in TRUTHS.items():
        assert_close(maps[name], truth)


def test_maps_are_a_mapping(farms, maps):
    assert "b.png" in maps and "other.png" not in maps and 3 not in maps
    assert maps.get("other.png") is None and maps.get("b.png").shape == TRUTH.shape
    assert maps in [maps] and maps != farms.segment({"a.png": SCRIBBLES})
    assert list(farms.segment({"a.png": SCRIBBLES}, within="sub")) == [farms.folder / "sub/c.png"]


def painted_copy():
    copy = PICTURES["a.png"].copy()
    for number, paint in enumerate([(0, 255, 0), (0, 0, 255), (255, 0, 0)], 1):
        copy[number == SCRIBBLES] = paint
    return copy


def write_geojson(file):
    features = [
        {"type": "Feature", "geometry": shapely.box(*box).__geo_interface__, "properties": {"classification": name}}
        for name, box in BOXES.items()
    ]
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def test_every_form_of_scribbles_gives_the_same_map(farms, maps, tmp_path):
    for name in "labels", "copies", "polygons":
        (tmp_path / name).mkdir()
    Image.fromarray(SCRIBBLES).save(tmp_path / "labels/a_labels.png")
    Image.fromarray(painted_copy()).save(tmp_path / "copies/a.png")
    write_geojson(tmp_path / "polygons/a.geojson")
    forms = [
        (tmp_path / "labels", NAMES),
        (retin.read_scribbles(tmp_path / "labels", farms.folder), LEGEND),
        (tmp_path / "copies", {"green": "field", "blue": "pond", "red": "roof"}),
        (tmp_path / "polygons/a.geojson", None),
        ({"a.png": POLYGONS}, None),
        ({farms.folder / "a.png": {name: number == SCRIBBLES for number, name in LEGEND.items()}}, None),
    ]
    for scribbles, names in forms:
        other = farms.segment(scribbles, names)
        assert other.legend == LEGEND
        assert_close(other["b.png"], maps["b.png"], 0.999)


@pytest.mark.parametrize("numbers, kind", [((7, 2, 200), np.uint8), ((300, 5, 65535), np.uint16)])
def test_a_label_image_keeps_its_numbers(farms, numbers, kind, tmp_path):
    found = farms.segment({"a.png": scribbled(numbers)}, {numbers[0]: "field"})
    assert found.legend == {numbers[0]: "field", numbers[1]: str(numbers[1]), numbers[2]: str(numbers[2])}
    assert found["b.png"].dtype == kind
    assert_close(found["b.png"], np.array([0, *numbers])[TRUTHS["b.png"]])
    found.write("b.png", tmp_path / "b.tif", geojson=tmp_path / "b.geojson")
    assert np.array_equal(tifffile.imread(tmp_path / "b.tif"), found["b.png"])
    features = json.loads((tmp_path / "b.geojson").read_text())["features"]
    assert {feature["properties"]["label"] for feature in features} == set(numbers)


def test_two_paints_may_be_one_class(farms):
    found = farms.segment({"a.png": SCRIBBLES}, ["dry", "wet", "dry"])
    assert found.legend == {1: "dry", 2: "wet"}
    assert_close(found["a.png"], np.where(TRUTH == 2, 2, 1))


def test_painted_pixels_keep_their_class(farms):
    labels = SCRIBBLES.copy()
    labels[80, 100:103] = 2  # in the field
    found = farms.segment({"a.png": labels})
    assert np.array_equal(found["a.png"][labels > 0], labels[labels > 0])
    assert found.probabilities("a.png")[80, 101].tolist() == [0, 1, 0] and found.doubt("a.png")[80, 101] == 0


def test_later_strokes_win(farms):
    session, patch = farms.session(), outline(10, 8, 14, 14)
    session.paint({"a.png": POLYGONS})
    for name, number in ("roof", 3), ("pond", 2), ("roof", 3):
        session.paint({"a.png": {name: patch}})
        assert session.maps()["a.png"][10, 8:16].tolist() == [1, 1, *[number] * 4, 1, 1]
    session.undo()
    assert session.maps()["a.png"][10, 12] == 2


@pytest.mark.parametrize("cover", [BOXES["roof"], (16, 58, 48, 72)])
def test_a_class_that_is_painted_over_is_gone(farms, cover):
    session = farms.session()
    session.paint({"a.png": POLYGONS})
    session.paint({"a.png": {"barn": outline(*cover)}})
    assert sorted(session.maps().legend.values()) == ["barn", "field", "pond"]
    assert session.maps().areas[farms.folder / "b.png"]["barn"].share == pytest.approx((TRUTH == 3).mean(), abs=0.02)


def test_one_click_for_each_class(farms):
    points = {"field": (15, 15), "pond": (90, 15), "roof": (30, 70)}
    found = farms.segment({"a.png": {name: retin.clicks([point]) for name, point in points.items()}})
    assert_close(found["b.png"], TRUTHS["b.png"], 0.95)


def test_thirty_classes(tmp_path):
    truth = np.arange(1, 31, dtype=np.uint8).reshape(5, 6).repeat(24, 0).repeat(24, 1)
    colours = np.stack(np.meshgrid(*[np.linspace(30, 225, count) for count in (4, 4, 2)]), -1).reshape(-1, 3)
    rows, columns = np.indices(truth.shape) % 24
    labels = truth * ((abs(rows - 12) < 3) & (abs(columns - 12) < 7))
    found = collection(tmp_path, {"a.png": colours[truth].astype(np.uint8)}).segment({"a.png": labels})
    assert list(found.legend) == list(range(1, 31)) and found.overlay("a.png").shape == (120, 144, 3)
    assert_close(found["a.png"], truth, 0.95)


def test_probabilities_agree_with_labels(maps):
    chances = maps.probabilities("b.png")
    assert chances.shape == (HEIGHT, WIDTH, 3) and chances.min() >= 0
    assert np.allclose(chances.sum(-1), 1, atol=1e-5) and np.allclose(maps.doubt("b.png"), 1 - chances.max(-1))
    assert np.array_equal(chances.argmax(-1) + 1, maps["b.png"])


def test_changing_an_answer_changes_no_later_one(maps):
    for ask in maps.labels, maps.probabilities, maps.overlay:
        before = ask("b.png").copy()
        ask("b.png")[:] = 0
        assert np.array_equal(ask("b.png"), before)


def test_the_unfamiliar_picture_is_suggested(tmp_path):
    strange = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    found = collection(tmp_path, PICTURES | {"strange.png": strange}).segment({"a.png": SCRIBBLES})
    assert found.least_sure(1)[0][:2] == (tmp_path / "strange.png", (0, 0, WIDTH, HEIGHT))
    assert found.suggest(9)[::3] == [tmp_path / "strange.png", tmp_path / "a.png"]


def test_clicks_classify_whole_regions(tmp_path):
    sheet, kinds = Image.new("RGB", (240, 160)), np.array([[1, 2, 1], [2, 2, 1]])
    for (row, column), kind in np.ndenumerate(kinds):
        box = 80 * column, 80 * row, 80 * column + 80, 80 * row + 80
        ImageDraw.Draw(sheet).rectangle(box, ["pink", "khaki"][kind - 1], "black", 2)
    scribbles = {"a.png": {"brick": retin.clicks([(40, 40)]), "wood": retin.clicks([(120, 40)])}}
    found = collection(tmp_path / "sheets", {"a.png": np.array(sheet)}).segment(scribbles, regions=True)
    labels, regions = found["a.png"], retin.contour_regions(tmp_path / "sheets/a.png")
    assert np.array_equal(labels[40::80, 40::80], kinds)
    assert all(np.ptp(labels[regions == number]) == 0 for number in np.unique(regions))
    assert np.array_equal(found.labels("a.png", (70, 5, 170, 90)), labels[5:90, 70:170])
    assert np.array_equal(found.probabilities("a.png").argmax(-1) + 1, labels)
    found.model().save(tmp_path / "model.retin")
    assert_close(retin.load_model(tmp_path / "model.retin").apply(tmp_path / "sheets")["a.png"], labels, 0.99)


# Large pages

ZOOM = 9
WINDOWS = [(500, 500, 530, 530), (1023, 0, 1080, 810), (3, 511, 700, 513), (1079, 809, 1080, 810)]


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    """A pyramid of several tiles, whose classes differ only in texture."""
    folder, truth = tmp_path_factory.mktemp("slides"), layout(WIDTH * ZOOM, HEIGHT * ZOOM)
    rows, columns = np.indices(truth.shape)
    textures = [0, np.sin(rows / 4), np.sin(columns / 1.5) * np.sin(rows / 1.5)]
    grey = 128 + 40 * np.choose(truth - 1, textures) + np.random.default_rng(0).normal(0, 12, truth.shape)
    image = np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)
    with tifffile.TiffWriter(folder / "a.tif") as writer:
        writer.write(image, tile=(256, 256), subifds=1)
        writer.write(np.array(Image.fromarray(image).reduce(2)), tile=(256, 256), subfiletype=1)
    return retin.index(folder)


@pytest.fixture(scope="module")
def slide_maps(slides):
    return slides.segment({"a.tif": scribbled(zoom=ZOOM)})


def test_textures_are_told_apart(slide_maps):
    assert_close(slide_maps["a.tif"], layout(WIDTH * ZOOM, HEIGHT * ZOOM), 0.95)


@pytest.mark.parametrize("by_window", [False, True])
def test_windows_equal_the_whole_map(slides, by_window, monkeypatch):
    if by_window:
        monkeypatch.setattr(scenes, "READ_WHOLE", 0)
    fresh = slides.segment({"a.tif": scribbled(zoom=ZOOM)})
    assert fresh.model().classifier.stages[0].reduction > 1
    parts = [fresh.labels("a.tif", box) for box in WINDOWS]
    for (x0, y0, x1, y1), part in zip(WINDOWS, parts):
        assert np.array_equal(part, fresh["a.tif"][y0:y1, x0:x1])


def test_a_pyramid_gives_the_map_of_its_full_size_page(slides, slide_maps, monkeypatch):
    whole = slide_maps["a.tif"]
    monkeypatch.setattr(scenes, "READ_WHOLE", 0)
    by_window = slides.segment({"a.tif": scribbled(zoom=ZOOM)})["a.tif"]
    assert_close(by_window, whole, 0.995)  # a pyramid's levels are rounded


def test_tiles_leave_no_seam(slide_maps):
    chances = slide_maps.probabilities("a.tif", (480, 480, 544, 544))
    for axis in 0, 1:
        steps = np.abs(np.diff(chances, axis=axis)).mean((1 - axis, 2))
        assert steps[31] <= np.delete(steps, 31).max()


def test_files_of_several_bands_equal_the_map(slide_maps, tmp_path):
    slide_maps.save(tmp_path)
    assert np.array_equal(tifffile.imread(tmp_path / "a.labels.tif"), slide_maps["a.tif"])
    counts = np.bincount(slide_maps["a.tif"].ravel())[1:].tolist()
    assert [int(row["pixels"]) for row in rows_of(tmp_path / "areas.csv")] == counts


def test_workers_change_nothing(slides, slide_maps, tmp_path):
    for workers in 1, 3:
        other = retin.index(slides.folder, store=tmp_path / str(workers), workers=workers)
        found = other.segment({"a.tif": scribbled(zoom=ZOOM)})
        assert np.array_equal(found.probabilities("a.tif", WINDOWS[0]), slide_maps.probabilities("a.tif", WINDOWS[0]))


# Kinds of pictures and collections


def test_a_tiled_collection_maps_whole_pages(maps, tmp_path):
    found = collection(tmp_path, PICTURES, tile=48).segment({"a.png": SCRIBBLES}, NAMES)
    assert list(found) == list(found.areas) == [tmp_path / name for name in TRUTHS]
    assert_close(found["b.png"], maps["b.png"], 0.99)


def test_pages_of_one_file(tmp_path):
    (book := tmp_path / "scans/book.tif").parent.mkdir()
    first, *others = map(Image.fromarray, PICTURES.values())
    first.save(book, save_all=True, append_images=others)
    found = retin.index(book.parent).segment({(book, 2): SCRIBBLES[::-1]})
    assert list(found) == [book, (book, 2), (book, 3)] and (book, 4) not in found
    found.save(tmp_path / "out", "labels")
    for stem, truth in zip(["book", "book.page2", "book.page3"], TRUTHS.values()):
        assert_close(tifffile.imread(tmp_path / f"out/{stem}.labels.tif"), truth)
    assert [row["page"] for row in rows_of(tmp_path / "out/areas.csv")] == list("111222333")


def test_a_turned_photograph_is_mapped_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(PICTURES["a.png"])).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert_close(retin.index(tmp_path).segment({"a.jpg": SCRIBBLES})["a.jpg"], TRUTH)


def test_sixteen_bits_of_grey(tmp_path):
    noise = np.random.default_rng(0).integers(0, 60, TRUTH.shape)
    truths = {"a.tif": TRUTH, "b.tif": TRUTH[::-1], "dim.tif": np.minimum(TRUTH, 2)}
    pictures = {name: (truth.astype(int) * 900 + noise).astype(np.uint16) for name, truth in truths.items()}
    found = collection(tmp_path, pictures).segment({"a.tif": SCRIBBLES})
    for name, truth in truths.items():
        assert_close(found[name], truth)


@pytest.mark.parametrize("regions", [False, True])
def test_tiny_and_flat_pictures(regions, tmp_path):
    truths = {"dot.png": (1, 1), "wide.png": (5, 300), "tall.png": (300, 5), "flat.png": (40, 40)}
    ponds = {name: np.full((*shape, 3), COLOURS[2], np.uint8) for name, shape in truths.items()}
    photos = collection(tmp_path / "in", {"a.png": PICTURES["a.png"]} | ponds)
    found = photos.segment({"a.png": SCRIBBLES}, regions=regions)
    for name, shape in truths.items():
        assert_close(found[name], np.full(shape, 2))
    assert len(found.save(tmp_path / "out")) == 3 * 5 + 1
    taught = photos.segment({"a.png": SCRIBBLES, "dot.png": {"2": retin.clicks([(0, 0)])}}, regions=regions)
    assert_close(taught["a.png"], TRUTH)


def test_classes_on_a_flat_picture_are_in_doubt(tmp_path):
    found = collection(tmp_path, {"a.png": np.full((HEIGHT, WIDTH, 3), 200, np.uint8)}).segment({"a.png": SCRIBBLES})
    assert np.isfinite(found.probabilities("a.png")).all() and found.doubt("a.png").mean() > 0.3


@pytest.mark.parametrize("name", [None, "kept"])
def test_copies_of_a_picture_share_its_strokes(name, tmp_path):
    labels = SCRIBBLES.copy()
    labels[80, 100:103] = 2  # in the field
    session = collection(tmp_path, PICTURES | {"copy.png": PICTURES["a.png"]}).session(name=name)
    session.paint({"a.png": labels})
    session.paint({"copy.png": SCRIBBLES})
    found = session.maps()
    assert len(found) == 4 and np.array_equal(found["a.png"], found["copy.png"])
    assert np.array_equal(found["copy.png"][labels > 0], labels[labels > 0])
    assert {path.name for path in found.suggest(2)} == {"b.png", "c.png"}


def test_the_paper_signature(tmp_path):
    found = collection(tmp_path / "in", PICTURES, signature="paper").segment({"a.png": SCRIBBLES})
    assert_close(found["b.png"], TRUTHS["b.png"])
    found.model().save(tmp_path / "model.retin")
    assert np.array_equal(retin.load_model(tmp_path / "model.retin").apply(tmp_path / "in")["b.png"], found["b.png"])


def test_a_collection_of_your_own_vectors(farms, tmp_path):
    paths = [farms.folder / name for name in PICTURES]
    vectors = retin.from_vectors(paths, np.ones((3, 4)))
    vectors.session(name="land").paint({paths[0]: SCRIBBLES})
    found = vectors.session(name="land").maps()
    assert len(found.save(tmp_path / "out")) == 10
    assert_close(found[paths[1]], TRUTHS["b.png"])
    found.model().save(tmp_path / "model.retin")
    assert np.array_equal(retin.load_model(tmp_path / "model.retin").apply(vectors)[paths[1]], found[paths[1]])
    with pytest.raises(RetinError, match="from_vectors"):
        found.model().apply(farms)


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    """Enough pictures for their neighbour graph to count."""
    pictures = {f"{seed:02}.png": picture(np.roll(TRUTH, 7 * seed, 1), seed) for seed in range(32)}
    return collection(tmp_path_factory.mktemp("album"), pictures)


@pytest.mark.parametrize("context", [False, True])
def test_a_saved_model_maps_as_the_live_one(album, context, tmp_path):
    found = album.segment({"00.png": SCRIBBLES}, NAMES, context=context)
    assert (found.model().context is not None) == context
    found.model().save(tmp_path / "model.retin")
    (tmp_path / "new").mkdir()
    for name in "00.png", "05.png":
        shutil.copy(album.folder / name, tmp_path / "new")
    again = retin.load_model(tmp_path / "model.retin").apply(tmp_path / "new")
    assert again.legend == LEGEND and len(list((tmp_path / "new").iterdir())) == 2
    assert np.array_equal(again["00.png"][SCRIBBLES == 0], found["00.png"][SCRIBBLES == 0])
    assert np.allclose(again.probabilities("05.png"), found.probabilities("05.png"), atol=1e-3)


# Real units and places


def test_two_magnifications_give_the_same_area(tmp_path):
    (tmp_path / "in").mkdir()
    for name, zoom in ("low", 1), ("high", 2):
        image, metadata = picture(layout(WIDTH * zoom, HEIGHT * zoom)), {"PhysicalSizeX": 0.5 / zoom}
        tifffile.imwrite(tmp_path / f"in/{name}.ome.tif", image, metadata=metadata)
    photos = collection(tmp_path / "in", {"plain.png": PICTURES["a.png"]})
    for scribbles in {"low.ome.tif": SCRIBBLES}, {"high.ome.tif": scribbled(zoom=2), "low.ome.tif": SCRIBBLES}:
        found = photos.segment(scribbles, NAMES)
        high, low, plain = (areas["pond"] for areas in found.areas.values())
        assert [high.um2, low.um2] == pytest.approx([60 * 40 * 0.25] * 2, rel=0.03)
        assert plain.um2 is None and low.m2 is None and high.pixels == (found["high.ome.tif"] == 2).sum()
        assert np.array_equal(found.labels("high.ome.tif", (101, 71, 133, 99)), found["high.ome.tif"][71:99, 101:133])
    found.save(tmp_path / "out", "labels")
    with tifffile.TiffFile(tmp_path / "out/high.ome.labels.tif") as file:
        assert file.pages[0].get_resolution(tifffile.RESUNIT.MICROMETER) == pytest.approx((4, 4))


UTM, GRID = CRS.from_epsg(32631), Affine(10, 0, 499_000, 0, -10, 5e6)
POND = shapely.box(499_600, 5e6 - 400, 500_200, 5e6)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "a.tif"
    with rasterio.open(path, "w", "GTiff", WIDTH, HEIGHT, 3, UTM, GRID, "uint8") as raster:
        raster.write(np.moveaxis(PICTURES["a.png"], 2, 0))
    return path


def polygons_in(file):
    """The union of each label's polygons, and their system."""
    about, _, geometries, fields = pyogrio.raw.read(file)
    polygons, labels = shapely.from_wkb(geometries), dict(zip(about["fields"], fields))["label"]
    assert shapely.is_valid(polygons).all()
    return {label: shapely.union_all(polygons[labels == label]) for label in set(labels)}, about["crs"]


def overlap(one, other):
    return (one & other).area / (one | other).area


def test_a_map_is_measured_and_written_in_its_place(sheet, tmp_path):
    found = retin.index(sheet.parent, store=tmp_path / "store").segment({sheet: SCRIBBLES}, NAMES)
    found.save(tmp_path, ["labels", "overlay", "geojson", "gpkg"])
    assert found.areas[sheet]["pond"].m2 == pytest.approx(POND.area, rel=0.02)
    assert float(rows_of(tmp_path / "areas.csv")[1]["area_m2"]) == found.areas[sheet]["pond"].m2
    with rasterio.open(tmp_path / "a.labels.tif") as raster:
        assert (raster.crs, raster.transform) == (UTM, GRID) and np.array_equal(raster.read(1), found[sheet])
    with rasterio.open(tmp_path / "a.overlay.jpg") as raster:
        assert raster.transform.almost_equals(GRID)
    polygons, system = polygons_in(tmp_path / "a.classes.gpkg")
    assert CRS.from_user_input(system) == UTM and overlap(polygons[2], POND) > 0.97
    in_degrees = shapely.geometry.shape(warp.transform_geom(UTM, "OGC:CRS84", POND.__geo_interface__))
    assert overlap(polygons_in(tmp_path / "a.classes.geojson")[0][2], in_degrees) > 0.97
    again = retin.index(sheet.parent, store=tmp_path / "store").segment({sheet: tmp_path / "a.classes.geojson"})
    assert again.legend == LEGEND
    assert_close(again[sheet], found[sheet], 0.99)


def test_polygons_cover_a_picture_once(maps, tmp_path):
    maps.write("a.png", geojson=tmp_path / "a.geojson")
    polygons = list(polygons_in(tmp_path / "a.geojson")[0].values())
    assert shapely.union_all(polygons).equals(shapely.box(0, 0, WIDTH, HEIGHT))
    assert shapely.area(polygons).sum() == pytest.approx(WIDTH * HEIGHT)


# Sessions


@pytest.mark.parametrize("tile", [0, 48])
def test_a_named_session_is_resumed_undone_and_forgotten(tile, tmp_path):
    session = collection(tmp_path, PICTURES, tile=tile).session(name="land")
    session.paint({"a.png": SCRIBBLES}, NAMES)
    first = session.maps().probabilities("sub/c.png")
    session.paint({"b.png": {"track": outline(100, 10, 110, 14)}})

    def resumed():
        return retin.index(tmp_path).session(name="land")

    assert resumed().maps().legend == LEGEND | {4: "track"}
    resumed().forget("b.png")
    assert np.array_equal(resumed().maps().probabilities("sub/c.png"), first)
    resumed().undo()
    assert resumed().maps()["b.png"][12, 105] == 4
    resumed().undo()
    assert resumed().maps().legend == resumed().model().legend == LEGEND
    with pytest.raises(RetinError, match="no such answer"):
        resumed().forget("b.png")


@pytest.mark.parametrize("tile", [0, 48])
def test_a_suggestion_can_be_painted_and_forgotten(tile, tmp_path):
    session = collection(tmp_path, PICTURES, tile=tile).session()
    session.paint({"a.png": SCRIBBLES}, NAMES)
    (asked,) = session.suggest(1)
    session.paint({asked: {"track": outline(100, 70, 110, 74)}})
    assert session.maps()[asked][72, 105] == 4
    session.forget(asked)
    assert session.maps().legend == LEGEND


def test_a_session_remembers_the_class_of_each_paint(own):
    own.session(name="land").paint({"a.png": SCRIBBLES}, NAMES)
    session = own.session(name="land")
    session.paint({"b.png": SCRIBBLES[::-1]})
    assert session.maps().legend == LEGEND


def test_strokes_follow_a_renamed_file_and_sleep_while_it_is_away(own, tmp_path):
    own.session(name="land").paint({"a.png": SCRIBBLES, "b.png": {"4": outline(100, 10, 110, 14)}})
    (own.folder / "b.png").rename(tmp_path / "b.png")
    assert list(retin.index(own.folder).session(name="land").maps().legend) == [1, 2, 3]
    (tmp_path / "b.png").rename(own.folder / "renamed.png")
    assert retin.index(own.folder).session(name="land").maps()["renamed.png"][12, 105] == 4


def test_strokes_do_not_mix_with_other_answers(farms):
    session = farms.session()
    session.paint({"a.png": SCRIBBLES})
    refused = [
        lambda: session.label("b.png"),
        lambda: session.assign({"x": "b.png"}),
        lambda: session.skip("b.png"),
        session.ranking,
        session.classes,
        session.estimate,
        lambda: farms.session("a.png").paint({"a.png": SCRIBBLES}),
    ]
    for call in refused:
        with pytest.raises(RetinError, match="strokes"):
            call()
    assert "3 strokes in 3 classes" in repr(session)


def test_a_session_asks_for_pictures_after_its_first_stroke(farms):
    session = farms.session()
    with pytest.raises(RetinError, match="paint 2"):
        session.maps()
    session.paint({"a.png": {"field": POLYGONS["field"]}})
    with pytest.raises(RetinError, match="only 'field'"):
        session.maps()
    with pytest.raises(RetinError, match="not in the collection"):
        session.paint({"a.png": POLYGONS, "other.png": POLYGONS})
    assert "1 strokes" in repr(session)


# Files


def test_a_file_that_has_gone_is_left_out(own, tmp_path, caplog):
    found = own.segment({"a.png": SCRIBBLES})
    (own.folder / "b.png").unlink()
    with pytest.raises(RetinError, match="b.png.* gone"):
        found["b.png"]
    assert len(found.save(tmp_path / "out", "labels")) == 3 and caplog.text.count("b.png") == 1
    assert [path.name for path in found.areas] == ["a.png", "c.png"] and len(found.suggest()) == 2
    with pytest.raises(RetinError, match="b.png.* gone"):
        own.segment({"b.png": SCRIBBLES})


def test_nothing_is_overwritten(own, tmp_path):
    found = own.segment({"a.png": SCRIBBLES})
    written = found.save(tmp_path / "out")
    assert set(written) == set(contents(tmp_path / "out")) and tmp_path / "out/sub/c.labels.tif" in written
    (tmp_path / "out/areas.csv").unlink()
    tifffile.imwrite(tmp_path / "mine.tif", TRUTH)
    before = contents(tmp_path)
    refused = [
        lambda: found.save(tmp_path / "out"),
        lambda: found.save(tmp_path / "out/a.labels.tif"),
        lambda: found.write("a.png", tmp_path / "mine.tif"),
        lambda: found.write("a.png", overlay=own.folder / "b.png"),
        lambda: found.write("a.png", tmp_path / "new.tif", tmp_path / "new.tif"),
        lambda: found.write("a.png", tmp_path / "new.tif", tmp_path / "new.xyz"),
        lambda: found.write("a.png", tmp_path / "new.png"),
    ]
    for call in refused:
        with pytest.raises(RetinError):
            call()
        assert contents(tmp_path) == before


def test_names_that_clash_keep_apart(tmp_path):
    names = ["a.png", "a.tif", "A.bmp", "a.png.png", "a.png.bmp"]
    photos = collection(tmp_path / "in", {name: picture(TRUTH, seed) for seed, name in enumerate(names)})
    written = photos.segment({"a.png": SCRIBBLES}).save(tmp_path / "out", "labels")
    assert len({path.name.lower() for path in written}) == len(contents(tmp_path / "out")) == 6


def test_class_names_stay_text(farms, tmp_path):
    names = ["=cmd", "<b>", 'é, "&"']
    found = farms.segment({"a.png": SCRIBBLES}, names)
    found.save(tmp_path, ["labels", "geojson", "gpkg"])
    assert [row["label"] for row in rows_of(tmp_path / "areas.csv")[:3]] == ["'=cmd", *names[1:]]
    features = json.loads((tmp_path / "a.classes.geojson").read_text())["features"]
    assert {feature["properties"]["classification"]["name"] for feature in features} == set(names)
    for page in found._repr_html_(), found.areas._repr_html_():
        assert "&lt;b&gt;" in page and "<b>" not in page
    found.model().save(tmp_path / "model.retin")
    assert retin.load_model(tmp_path / "model.retin").legend == dict(enumerate(names, 1))


# Bad input


@pytest.mark.parametrize(
    "scribbles, names, message",
    [
        ({}, None, "paint 2"),
        (SCRIBBLES, None, "expected {picture: scribbles}"),
        ("no/such/folder", None, "no/such/folder"),
        ({"other.png": SCRIBBLES}, None, "not in the collection"),
        ({("a.png", 2): SCRIBBLES}, None, "page 2"),
        ({("a.png", "2"): SCRIBBLES}, None, "expected the path"),
        ({0: SCRIBBLES}, None, "expected the path"),
        ({"a.png": 0 * SCRIBBLES}, None, "nothing is marked"),
        ({"a.png": SCRIBBLES[:, :50]}, None, "a.png"),
        ({"a.png": None}, None, "a.png"),
        ({"a.png": SCRIBBLES > 0}, None, "only"),
        ({"a.png": {"x": retin.clicks([(500, 5)])}}, None, "outside"),
        ({"a.png": SCRIBBLES}, "abc", "one string"),
        ({"a.png": SCRIBBLES}, 3, "list or a mapping"),
        ({"a.png": SCRIBBLES}, {"field", "pond", "roof"}, "list or a mapping"),
        ({"a.png": SCRIBBLES}, ["x", "x", "x"], "only 'x'"),
        ({"a.png": SCRIBBLES}, ["x", "", "y"], "name"),
        ({"a.png": SCRIBBLES}, ["x", None, "y"], "name"),
        ({"a.png": SCRIBBLES}, {"field": 1, "pond": 2}, "name"),
    ],
)
def test_bad_scribbles(farms, scribbles, names, message):
    with pytest.raises(RetinError, match=message):
        farms.segment(scribbles, names)


def test_a_paint_without_a_name_is_pointed_out(farms, caplog):
    found = farms.segment({"a.png": painted_copy()}, np.array(NAMES))
    assert list(found.legend.values()) == ["blue", "green", "red"] and "'blue', 'green', 'red'" in caplog.text


@pytest.mark.parametrize(
    "box", [(0, 0, 0, 5), (-1, 0, 5, 5), (0, 0, WIDTH + 1, 5), (1, 2, 3), "box", (0, 0, np.nan, 5)]
)
def test_bad_boxes(maps, box):
    with pytest.raises(RetinError, match="box"):
        maps.labels("a.png", box)


# The command line

SCRIBBLED = "--scribbles", "scribbles", "--names", "field,pond,roof"


def test_segment_a_folder_and_apply_its_model(command, own):
    outputs = "--to", "out", "--kinds", "labels, gpkg", "--table", "areas.json", "--save-model", "model.retin"
    status, lines, messages = command("segment", "farms", *SCRIBBLED, *outputs)
    assert status == 0 and "1 is field, 2 is pond, 3 is roof" in messages
    path, name, share, amount, unit = lines[4].split("\t")
    assert (path, name, unit) == (str(own.folder / "b.png"), "pond", "px")
    assert int(amount) == (tifffile.imread("out/b.labels.tif") == 2).sum()
    assert float(share) == pytest.approx(2 / 9, abs=0.01) and Path("out/sub/c.classes.gpkg").exists()
    assert len(json.loads(Path("areas.json").read_text())) == len(lines) == 9
    assert command("apply", "model.retin", "farms", "-o", "again.csv")[1][3:] == lines[3:]
    assert command("segment", "farms", "--model", "model.retin")[1][3:] == lines[3:]
    assert command("segment", "farms/b.png", "--model", "model.retin", "--labels", "b.tif")[1] == lines[3:6]
    assert len(rows_of("again.csv")) == 9
    assert np.array_equal(tifffile.imread("b.tif"), tifffile.imread("out/b.labels.tif"))
    for option, message in (("--copy-to", "x"), "--copy-to"), (("--reject", 0.5), "reject"), (("-o", "a.html"), ".csv"):
        assert message in command("apply", "model.retin", "farms", *option)[0]


def test_segment_one_picture(command, sheet):
    Image.fromarray(painted_copy()).save("paint.png")
    names = "--names", "green==cmd, blue=pond,red=roof"
    outputs = "--labels", "a.tif", "--overlay", "a.png", "--geojson", "a.geojson", "--pixels", "--flip"
    status, lines, _ = command("segment", sheet, "--scribbles", "paint.png", *names, *outputs)
    assert status == 0 and [line.split("\t")[1::3] for line in lines] == [[x, "m²"] for x in ("=cmd", "pond", "roof")]
    assert_close(tifffile.imread("a.tif"), TRUTH)
    assert overlap(polygons_in("a.geojson")[0][2], shapely.box(60, -40, 120, 0)) > 0.97
    assert Image.open("a.png").size == (WIDTH, HEIGHT) and list(sheet.parent.iterdir()) == [sheet]


def test_one_picture_takes_its_own_scribbles_from_a_folder(command, own):
    Image.fromarray(SCRIBBLES[::-1]).save("scribbles/b_labels.png")
    status, lines, _ = command("segment", "farms/a.png", "--scribbles", "scribbles", "--names", "=x,y,z", "--regions")
    assert status == 0 and [line.split("\t")[1] for line in lines] == ["=x", "y", "z"]


def test_segment_in_a_session(command, own):
    first = command("segment", "farms", *SCRIBBLED, "--session", "land")[1]
    assert len(first) == 9 and command("segment", "farms", "--session", "land")[1] == first
    assert command("segment", "farms", "--session", "land", "--within", "sub")[1] == first[6:]
    asked = command("segment", "farms", "--session", "land", "--ask", 2)[1]
    assert sorted(asked) == [str(own.folder / name) for name in ("b.png", "sub/c.png")]
    assert sorted(command("ask", "farms", "land", "-n", 2)[1]) == sorted(asked)


def test_segment_without_scribbles_gives_regions(command, own):
    assert command("segment", "farms/a.png")[0] == 0 and Path("a-regions.png").exists()


@pytest.mark.parametrize(
    "line, message",
    [
        ("farms", "give --scribbles"),
        ("farms/a.png --names a,b", "give --scribbles"),
        ("farms/a.png --within sub", "give --scribbles"),
        ("nowhere --scribbles scribbles", "nowhere"),
        ("farms --scribbles nowhere", "nowhere"),
        ("farms --session nobody", "no session"),
        ("farms --session land --names a,b", "--names"),
        ("farms --scribbles scribbles --gap 3", "without scribbles"),
        ("farms --scribbles scribbles --model m", "--model needs no"),
        ("farms --model farms/a.png", "model"),
        ("farms --scribbles scribbles --labels a.tif", "one picture"),
        ("farms/a.png --scribbles scribbles --session land", "for a folder"),
        ("farms/a.png --scribbles scribbles --labels a.png", ".tif"),
        ("farms/a.png --scribbles scribbles --overlay farms/b.png", "never overwrites"),
        ("farms --scribbles scribbles --table a.html", ".csv or .json"),
        ("farms --scribbles scribbles --names a,,b", "name"),
        ("farms --scribbles scribbles --to out --kinds pdf --save-model m --session land", "pdf"),
    ],
)
def test_a_refused_command_writes_nothing(command, own, line, message, tmp_path):
    before = set(contents(tmp_path))
    refusal, lines, _ = command("segment", *line.split())
    assert message in refusal and not lines
    assert set(contents(tmp_path)) == before and not own.sessions


def test_a_page_too_large_to_trace_whole_gives_polygons_in_its_own_pixels(maps, monkeypatch, tmp_path):
    monkeypatch.setattr("retin.results.map_files.TRACED_SIDE", 60)
    maps.write("a.png", geojson=tmp_path / "a.geojson")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    polygons = {one["properties"]["label"]: shapely.geometry.shape(one["geometry"]) for one in features}
    assert shapely.union_all(list(polygons.values())).bounds == (0, 0, WIDTH, HEIGHT)
    assert polygons[2].area == pytest.approx((TRUTH == 2).sum(), rel=0.05)
