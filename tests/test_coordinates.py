"""Maps as people save them, and every output that should lie where they do."""

import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
import tifffile
from PIL import ExifTags, Image
from rasterio import CRS, Affine, features, warp
from rasterio.control import GroundControlPoint
from scipy.ndimage import gaussian_filter
from skimage.measure import label as pieces_of

import retin
from retin import RetinError
from retin.images.georeference import georeference, pixel_area, placement
from retin.regions.borders import shapes, sieved
from retin.regions.polygons import write_shapes
from retin.regions.rasters import write_labels

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

UTM, NORTH_UP = CRS.from_epsg(32631), Affine(10, 0, 499_000, 0, -10, 5e6)
TURNED = NORTH_UP @ Affine.rotation(30) @ Affine.scale(1, 2)
BLANK, POINTS = np.zeros((40, 60, 3), np.uint8), np.array([[0, 0], [60, 0], [17, 33.5]])
LABELS = np.repeat([[1] * 20 + [2] * 40], 40, axis=0)


def geotiff(path, crs=UTM, transform=NORTH_UP, image=BLANK, tags=None, **grid):
    grid = grid or {"transform": transform}
    with rasterio.open(path, "w", "GTiff", *image.shape[1::-1], 3, dtype="uint8", crs=crs, **grid) as raster:
        raster.update_tags(**tags or {})
        raster.write(np.moveaxis(image, 2, 0))
    return path


def with_world(path, ending=".wld", crs=UTM, transform=TURNED, image=BLANK, **options):
    Image.fromarray(image).save(path, **options)
    x, y = transform @ (0.5, 0.5)
    path.with_suffix(ending).write_text(
        "\n".join(map(str, [*transform.column_vectors[0], *transform.column_vectors[1], x, y]))
    )
    if crs:
        path.with_suffix(".prj").write_text(crs.to_wkt(version="WKT1_ESRI"))
    return path


def moved(points, transform=TURNED):
    return np.column_stack(transform @ np.transpose(points))


def near(found, expected, within=1e-6):
    return np.allclose(found, expected, rtol=0, atol=within)


def read_layer(path, layer=None):
    about, _, geometries, columns = pyogrio.raw.read(path, layer=layer)
    return about["crs"], shapely.from_wkb(geometries), dict(zip(about["fields"], columns))


# Coordinates in


@pytest.mark.parametrize(
    "name", ["a.jpg .jgw", "a.jpeg .jgw", "A.JPG .JGW", "a.b.png .pngw", "a.tif .tfw", "a.webp .wld", "a.avif .wld"]
)
def test_world_files(tmp_path, name):
    name, ending = name.split()
    place = placement(with_world(tmp_path / name, ending))
    assert place.system.to_epsg() == 32631 and near(place.coordinates(POINTS), moved(POINTS))


@pytest.mark.parametrize("text", [UTM.to_wkt(), UTM.to_proj4(), "+proj=utm +zone=31 +datum=WGS84", "EPSG:32631"])
@pytest.mark.parametrize("name", ["a.png", "a.avif"])  # GDAL may not open the second
def test_ways_to_name_a_system(tmp_path, name, text):
    path = with_world(tmp_path / name, crs=None, transform=NORTH_UP)
    for sidecar, content in (
        (tmp_path / "a.prj", f"\ufeff{text}\r\n"),
        (tmp_path / f"{name}.aux.xml", f"<PAMDataset><SRS>{text}</SRS></PAMDataset>"),
    ):
        sidecar.write_text(content)
        assert near(georeference(path)([[100, 0]])[0, 0], 3)
        sidecar.unlink()


def test_gdals_own_sidecar_is_enough(tmp_path):
    with rasterio.open(tmp_path / "a.png", "w", "PNG", 60, 40, 1, dtype="uint8", crs=UTM, transform=TURNED):
        pass
    assert near(placement(tmp_path / "a.png").coordinates(POINTS), moved(POINTS))


def test_a_world_file_from_a_french_windows(tmp_path):
    path = with_world(tmp_path / "a.jpg", ".jgw")
    world = tmp_path / "a.jgw"
    world.write_bytes(world.read_bytes().replace(b".", b",").replace(b"\n", b"\r\n\r\n") + b"\r\n\x1a")
    assert near(placement(path).coordinates(POINTS), moved(POINTS))


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.wld", "10\n0\n0\n", "'a.wld' does not hold"),
        ("a.wld", "0 0 0 0 1 1", "'a.wld' does not hold"),
        ("a.wld", "1 0 0 -1 nan 1", "'a.wld' does not hold"),
        ("a.prj", "PROJCS[", "'a.prj' names no"),
        ("a.prj", CRS.from_epsg(4326).to_wkt(), "in degrees, but"),
    ],
)
def test_damaged_sidecars_are_named(tmp_path, name, text, message):
    path = with_world(tmp_path / "a.png")
    (tmp_path / name).write_text(text)
    with pytest.raises(RetinError, match=f"a.png.*{message}"):
        placement(path)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_picture_is_placed_by_its_stored_pixels(tmp_path, name, orientation):
    image, exif = BLANK.copy(), Image.Exif()
    image[7, 11], exif[ExifTags.Base.Orientation] = 255, orientation
    path = with_world(tmp_path / name, image=image, exif=exif)
    upright = retin.load_image(path)[..., 0]
    write_labels(tmp_path / "labels.tif", upright.shape[::-1], [upright], path)
    with rasterio.open(tmp_path / "labels.tif") as raster:
        assert near(raster.xy(*np.argwhere(raster.read(1))[0]), TURNED @ (11.5, 7.5))


def test_tags_that_refer_to_the_centres_of_pixels(tmp_path):
    path = geotiff(tmp_path / "a.tif", tags={"AREA_OR_POINT": "Point"})
    with tifffile.TiffFile(path) as tiff:
        assert tiff.geotiff_metadata["ModelTiepoint"][3] == 499_005
    write_labels(tmp_path / "labels.tif", (60, 40), [LABELS], path)
    assert placement(path).transform == placement(tmp_path / "labels.tif").transform == NORTH_UP


def test_a_warped_sheet_follows_its_control_points(tmp_path):
    def warped(x, y):
        return 499_000 + 10 * x + 0.05 * y * y, 5e6 - 10 * y

    points = [GroundControlPoint(y, x, *warped(x, y)) for x in (0, 20, 40, 60) for y in (0, 20, 40)]
    path = geotiff(tmp_path / "a.tif", gcps=points)
    retin.save_regions(LABELS[::2, ::2], path, tmp_path / "half.tif", geojson=tmp_path / "a.gpkg")
    expected = np.column_stack(warped(*POINTS.T))
    assert near(placement(path).coordinates(POINTS), expected, 1e-3)
    assert near(placement(tmp_path / "half.tif").coordinates(POINTS / 2), expected, 1e-3)
    assert near(read_layer(tmp_path / "a.gpkg")[1][1].bounds[2], warped(60, 40)[0], 1e-3)


def test_a_photograph_is_asked_without_gdal(tmp_path):
    for name in "a.jpg", "a.tif":
        Image.fromarray(BLANK).save(tmp_path / name)
    program = """
import sys, retin.images.georeference as module
assert not any(map(module.georeference, sys.argv[1:])) and "rasterio" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, *tmp_path.iterdir(), tmp_path / "gone.tif"], check=True)


@pytest.mark.parametrize(
    "code, transform, areas",
    [
        (4326, Affine(1e-4, 0, 10, 0, -1e-4, 0.002), 11.132 * 11.0574),  # a degree each way is 111.32 and 110.574 km
        (4326, Affine(1, 0, 0, 0, -1, 60.5), np.array([55.800 * 111.412, 104.647 * 110.704]) * 1e6),  # at 60° and 20°
        (2263, Affine(1, 0, 990_000, 0, -1, 190_000), 0.3048**2),  # Brooklyn, in feet
        (3857, Affine(1, 0, 0, 0, -1, 8_399_738), 0.25084),  # 60° north: a quarter, and a little for the ellipsoid
        (32631, TURNED, 200 / 0.9996**2),
        (32660, Affine(10, 0, 833_678.56, 0, -10, 200), 100 / 1.00098**2),  # astride the antimeridian
    ],
)
def test_areas_are_of_the_ground(tmp_path, code, transform, areas):
    path = geotiff(tmp_path / "a.tif", CRS.from_epsg(code), transform)
    assert np.allclose(pixel_area(path, np.array([0, 40])), areas, rtol=2e-4)


def test_an_unknown_system_is_never_taken_for_degrees(tmp_path, caplog):
    path = with_world(tmp_path / "a.jpg", crs=None)
    assert georeference(path) is None and pixel_area(path, np.arange(3)) is None
    for labels, polygons in ("labels.tif", "a.gpkg"), ("labels.png", "a.geojson"):
        retin.save_regions(LABELS, path, tmp_path / labels, geojson=tmp_path / polygons)
        with rasterio.open(tmp_path / labels) as raster:
            assert not raster.crs and raster.transform.almost_equals(TURNED)
    crs, outlines, _ = read_layer(tmp_path / "a.gpkg")
    assert crs is None and near(outlines[0].centroid.coords, moved([[10, 20]]))
    assert read_layer(tmp_path / "a.geojson")[1][0].bounds == (0, 0, 20, 40) and "in pixels" in caplog.text
    assert placement(tmp_path / "labels.tif").transform.almost_equals(TURNED)


# Rasters out


@pytest.mark.parametrize("kind", [bool, np.uint8, np.uint16, np.int16, np.int64])
@pytest.mark.parametrize("shape", [(1, 1), (256, 256), (513, 300)])
def test_labels_come_back_from_any_bands(tmp_path, kind, shape):
    labels = np.random.default_rng(0).integers(0, 30_000, shape).astype(kind)
    bands = iter(np.split(labels, [0, 1, 1, 300]))
    write_labels(tmp_path / "a.tif", shape[::-1], bands, None, (0.25, 0.5), {1: (9, 8, 7)}, {np.uint8(1): "épi"})
    with rasterio.open(tmp_path / "a.tif") as raster, tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert np.array_equal(raster.read(1), labels) and tiff.pages.first.get_resolution("micrometer") == (4, 2)
        assert tiff.shaped_metadata[0]["names"] == {"1": "épi"}
        assert kind is not np.uint8 or raster.colormap(1)[1] == (9, 8, 7, 255)


@pytest.mark.parametrize(
    "bands",
    [
        [],
        [LABELS[1:]],
        [LABELS, LABELS[:1]],
        [LABELS[:, 1:]],
        [LABELS << 40],
        [LABELS / 3],
        [LABELS[:9].astype(np.uint8), LABELS[9:] + 300],
    ],
)
def test_bad_bands_leave_the_old_file(tmp_path, bands):
    write_labels(file := tmp_path / "a.tif", (60, 40), [LABELS])
    with pytest.raises(RetinError, match="labels"):
        write_labels(file, (60, 40), bands)
    assert np.array_equal(tifffile.imread(file), LABELS) and list(tmp_path.iterdir()) == [file]


def test_labels_too_large_for_pillow_are_still_retins_own(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setattr("retin.regions.rasters._CLASSIC_BYTES", 10)
    for _ in range(2):
        write_labels(file := tmp_path / "a.tif", (60, 40), [LABELS])
    assert file.read_bytes().startswith(b"II+")
    (tmp_path / "cut.tif").write_bytes(file.read_bytes()[:12])
    for target in file, geotiff(tmp_path / "theirs.tif"), tmp_path / "cut.tif":
        with pytest.raises(RetinError, match="never overwrites"):
            write_labels(target, (60, 40), [LABELS], source=file)


def test_a_pngs_world_file_follows_it_and_replaces_no_other(tmp_path):
    path, file = geotiff(tmp_path / "a.tif", transform=TURNED), tmp_path / "labels.png"
    for _ in range(2):
        retin.save_regions(LABELS, path, file, tmp_path / "overlay.tif")
    for written in file, tmp_path / "overlay.tif":
        with rasterio.open(written) as raster:
            assert raster.crs == UTM and raster.transform.almost_equals(TURNED)
    retin.save_regions(LABELS, labels=file)
    assert list(tmp_path.glob("labels*")) == [file]
    (world := tmp_path / "labels.pgw").write_text("theirs")
    with pytest.raises(RetinError, match="never overwrites"):
        retin.save_regions(LABELS, path, file)
    assert world.read_text() == "theirs"


# Polygons out


def land(seed, blur, shape=(40, 50)):
    return gaussian_filter(np.random.default_rng(seed).normal(size=(4, *shape)), (0, blur, blur)).argmax(0) - 1


@pytest.mark.parametrize("tolerance", [0, 1, 3, 50])
@pytest.mark.parametrize(
    "labels",
    [
        land(0, 0),
        land(1, 1),
        land(2, 3),
        land(3, 0) > -1,
        np.indices((6, 7)).sum(0) % 2,
        land(4, 1, (1, 30)),
        LABELS[:1, :1],
    ],
)
def test_polygons_tile_the_picture(labels, tolerance):
    numbers, outlines = zip(*shapes(labels, tolerance))
    assert shapely.is_valid(outlines).all() and shapely.coverage_is_valid(outlines)
    assert shapely.union_all(outlines).equals(shapely.box(0, 0, *labels.shape[::-1]))
    assert shapely.area(outlines).sum() == labels.size and len(outlines) == pieces_of(labels + 2, connectivity=1).max()
    assert tolerance or np.array_equal(features.rasterize(zip(outlines, numbers), labels.shape, dtype="int32"), labels)


@pytest.mark.parametrize("tall", [1, 7, 64, 300])
def test_no_speck_hides_at_a_cut(tall):
    labels = land(0, 1.2, (300, 40)).astype(np.int32)
    labels[50:61, 4:7], labels[50:61, 5] = 8, 9  # as tall as a speck can be
    labels[100:112, 4:7], labels[100:112, 5] = 8, 7  # just too large to be one
    merged = np.vstack(list(sieved(np.split(labels, range(tall, 300, tall)), 300, 12)))
    before, after = (pieces_of(one + 2, connectivity=1) for one in (labels, merged))
    is_large = np.bincount(before.ravel())[before] >= 12
    assert np.bincount(after.ravel())[1:].min() >= 12 and np.array_equal(merged[is_large], labels[is_large])


def test_a_placed_file_gives_the_polygons_of_its_array(tmp_path):
    labels = land(0, 1, (40, 60))
    write_labels(file := tmp_path / "labels.tif", (60, 40), [labels], path := geotiff(tmp_path / "a.tif"))
    assert shapes(file, smallest=9) == shapes(labels, smallest=9) != shapes(labels)
    assert len(shapes(LABELS, smallest=801)) == 1 and len(shapes(LABELS, smallest=10**6)) == 2  # none is large enough
    for wrong in path, tmp_path / "gone.tif", BLANK, LABELS[:0], LABELS / 3:
        with pytest.raises(RetinError):
            shapes(wrong)


def test_borders_are_still_shared_in_degrees(tmp_path):
    labels = np.ones((1500, 1500), np.uint8)
    labels[1:3, 700:710] = labels[-3:-1, 700:710] = 2  # nearer to the frame than it bows
    labels[500:1000], labels[600:900, :777] = 3, 4
    path = geotiff(tmp_path / "a.tif", transform=NORTH_UP @ Affine.scale(10 * 1500 / 60))
    retin.save_regions(labels, path, geojson=tmp_path / "a.geojson")
    outlines = read_layer(tmp_path / "a.geojson")[1]
    assert shapely.is_valid(outlines).all() and shapely.coverage_is_valid(outlines)
    assert all(one.exterior.is_ccw and not any(hole.is_ccw for hole in one.interiors) for one in outlines)


@pytest.mark.parametrize("west", [-180, 0])
def test_a_map_of_the_world_covers_it(tmp_path, west):
    path = geotiff(tmp_path / "a.tif", CRS.from_epsg(4326), Affine(6, 0, west, 0, -4.5, 90))
    for labels in LABELS, LABELS * 0:
        retin.save_regions(labels, path, geojson=tmp_path / "a.geojson")
        assert shapely.union_all(read_layer(tmp_path / "a.geojson")[1]).equals(shapely.box(-180, -90, 180, 90))


def test_properties_reach_both_formats(tmp_path):
    outlines = [shapely.box(0, 0, 5, 5), shapely.box(5, 0, 9, 5)]
    pond = {"objectType": "detection", "classification": {"name": "étang", "color": np.uint8([0, 0, 255])}}
    properties = [pond | {"label": np.int64(3), "area": np.nan}, {"area": np.float32(2.5), "path": "caf\udce9.jpg"}]
    write_shapes(text := io.StringIO(), outlines, properties)
    first = json.loads(text.getvalue())["features"][0]["properties"]
    assert first["classification"]["color"] == [0, 0, 255] and first["area"] is None
    write_shapes(tmp_path / "a.GPKG", outlines, properties, geotiff(tmp_path / "a.tif"), pixels=True, flip=True)
    crs, flipped, columns = read_layer(tmp_path / "a.GPKG")
    assert crs is None and flipped[0].bounds == (0, -5, 5, 0) and list(columns) == ["class", "label", "area", "path"]
    assert columns["class"].tolist() == ["étang", None] and (columns["label"][0], columns["area"][1]) == (3, 2.5)
    for name in "none.gpkg", "none.geojson":
        write_shapes(tmp_path / name, [], [], tmp_path / "a.tif")
        assert pyogrio.read_info(tmp_path / name)["features"] == 0


def test_only_an_untouched_geopackage_of_retins_is_replaced(tmp_path):
    def write(name):
        write_shapes(tmp_path / name, [shapely.box(0, 0, 5, 5)], [{}])

    def draw(name, layer, **options):
        drawn = shapely.to_wkb([shapely.box(0, 0, 1, 1)])
        pyogrio.raw.write(
            tmp_path / name, drawn, [], [], layer=layer, geometry_type="Polygon", crs="EPSG:4326", **options
        )

    for name in "own #1?.gpkg", "own #1?.gpkg", "edited.gpkg", "added.gpkg", "open.gpkg":
        write(name)
    draw("theirs.gpkg", "regions")
    draw("edited.gpkg", "regions", append=True)
    draw("added.gpkg", "roads")
    with closing(sqlite3.connect(tmp_path / "open.gpkg", isolation_level=None)) as editor:
        editor.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        for name in "theirs.gpkg", "edited.gpkg", "added.gpkg", "open.gpkg":
            with pytest.raises(RetinError, match="never overwrites"):
                write(name)


# Results


@pytest.fixture
def sheets(sample, tmp_path):
    """One picture as a GeoTIFF, with a world file in another zone, with one in no system, and as a photograph."""
    (folder := tmp_path / "sheets").mkdir()
    image = np.asarray(Image.open(sample / "cat/0.jpg").resize((256, 192)))
    geotiff(folder / "a.tif", transform=TURNED, image=image)
    with_world(folder / "b.png", crs=CRS.from_epsg(32632), image=image)
    with_world(folder / "c.jpg", crs=None, image=image)
    Image.fromarray(image).save(folder / "d.jpg")
    return folder


def test_hits_lie_on_their_maps(sheets, tmp_path):
    hits = retin.index(sheets, "paper", tile=128).search(("a.tif", (0, 0, 128, 128)))
    hits.to_geopackage(file := tmp_path / "hits.gpkg")
    hits.to_csv(tmp_path / "hits.csv")
    with open(tmp_path / "hits.csv", encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert list(rows[0]) == hits.columns
    layers = {"EPSG_32631": "EPSG:32631", "EPSG_32632": "EPSG:32632", "unknown_system": None, "pixels": None}
    for layer, system in layers.items():
        crs, outlines, columns = read_layer(file, layer)
        assert crs == system and len(outlines) == len(hits) / 4
        for outline, rank in zip(outlines, columns["rank"].tolist()):
            centre, row = np.reshape(hits[rank - 1].box, (1, 2, 2)).mean(1), rows[rank - 1]
            assert near(outline.centroid.coords, centre if layer == "pixels" else moved(centre))
            if system:
                degrees = np.ravel(warp.transform(system, "EPSG:4326", *moved(centre).T))
                assert near([float(row["longitude"]), float(row["latitude"])], degrees)
            else:
                assert row["longitude"] == row["latitude"] == ""
    assert "longitude" not in hits.among(hits.gallery.listing.at("d.jpg")).records()[0]
    hits[:0].to_geopackage(file)
    assert pyogrio.read_info(file)["features"] == 0

    tile = next(hit for hit in hits if hit.path.name == "b.png" and min(hit.box) > 0)
    for heat, box in (hits.heat_map("b.png"), (0, 0, 256, 192)), (tile.explain(), tile.box):
        heat.save(tmp_path / "heat.tif")
        with rasterio.open(tmp_path / "heat.tif") as raster:
            corners = moved([(0, 0), raster.shape[::-1]], raster.transform)
            assert raster.crs.to_epsg() == 32632 and near(corners, moved(np.reshape(box, (2, 2))))


def test_a_table_survives_a_damaged_world_file(sheets, caplog):
    (sheets / "b.wld").write_text("?")
    records = retin.index(sheets, "paper").search("a.tif").records()
    assert [record["path"][-5:] for record in records if record["latitude"]] == ["a.tif"] and "b.wld" in caplog.text


def test_objects_reach_a_geopackage(sample, cups, command, tmp_path):
    (folder := tmp_path / "scenes").mkdir()
    for path in list(cups)[:3]:
        geotiff(folder / f"{path.stem}.tif", image=retin.load_image(path))
    path, box = next(iter(cups.items()))
    found = retin.index(folder).find((f"{path.stem}.tif", box)).detections[:3]
    found.to_geopackage(tmp_path / "cups.gpkg", "cup")
    crs, outlines, columns = read_layer(tmp_path / "cups.gpkg")
    assert crs == "EPSG:32631" and list(columns) == ["class", *found.columns] and set(columns["class"]) == {"cup"}
    assert near(shapely.get_coordinates(outlines[0]), moved(found.outlines[0], NORTH_UP))
    assert not command("search", folder, "--like", f"{path.stem}.tif", "-o", "cups.gpkg")[0]
    assert read_layer(tmp_path / "cups.gpkg")[1][0].bounds[0] == 499_000
