"""Scientific images, slides and other special files are seen as their owners see them."""

import io
import json
import shutil
import subprocess
import sys

import imagecodecs
import numpy as np
import pypdfium2
import pytest
import rasterio
import tifffile
from PIL import Image, ImageDraw
from skimage import data

import retin

COLOUR = np.asarray(Image.fromarray(data.coffee()).resize((96, 64)))
GREYS = [
    np.asarray(Image.fromarray(photo()).convert("L").resize((96, 64)))
    for photo in (data.camera, data.coffee, data.astronaut, data.brick)
]
SCENE = GREYS[0] / 255


def seen(folder, **settings):
    """The picture that indexing sees of each item, at its own size."""
    photos = retin.index(folder, lambda image: image.ravel(), working_pixels=96 * 64, **settings)
    return photos.vectors.reshape(-1, 64, 96, 3)


def shows(picture, scene=SCENE, contrast=150):
    return np.ptp(picture) >= contrast and np.corrcoef(picture.mean(2).ravel(), scene.ravel())[0, 1] > 0.98


INSTRUMENTS = {
    "thermal": (51241 + 900 * SCENE).astype("u2"),
    "dim fluorescence": (100 + 60 * SCENE).astype("u2"),
    "kelvin": (278 + 20 * SCENE).astype("f4"),
    "decibels": (-30 + 25 * SCENE).astype("f4"),
    "hounsfield": (-1000 + 2500 * SCENE).astype("i2"),
    "reflectance": (0.02 + 0.1 * SCENE),
    "counts": (4e6 * SCENE).astype("u4"),
    "radar": (SCENE * 40 * np.exp(7j * SCENE)).astype("c8"),
}


def test_each_instrument_alone_and_all_in_one_folder(tmp_path):
    for name, samples in INSTRUMENTS.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", samples)
        assert shows(retin.load_image(tmp_path / f"{name}.tif")), name
    (tmp_path / "radar.tif").unlink()  # floats of 0 to 40 could be from the same instrument as those of −30 to −5
    assert all(map(shows, seen(tmp_path)))


@pytest.mark.parametrize(
    "kind, nodata, declared",
    [("i2", -32768, False), ("f4", -3.4e38, False), ("f4", np.nan, False), ("u2", 65535, True)],
)
def test_nodata_and_a_hot_pixel_darken_nobody(kind, nodata, declared, tmp_path):
    heights = (400 + 300 * SCENE).astype(kind)
    tifffile.imwrite(tmp_path / "a.tif", heights)
    alone = seen(tmp_path)[0]
    heights[:40], heights[50, 50] = nodata, 30000
    tifffile.imwrite(tmp_path / "b.tif", heights, extratags=[(42113, "s", 0, str(nodata))] * declared)
    first, second = seen(tmp_path)
    assert np.array_equal(first, alone) and np.array_equal(second[51:], alone[51:]) and not second[:40].any()


def test_siblings_keep_their_order_and_forget_a_deleted_one(tmp_path):
    for n, (floor, span) in enumerate([(51000, 300), (51200, 500), (51500, 900)]):
        tifffile.imwrite(tmp_path / f"{n}.tif", (floor + span * SCENE).astype("u2"))
    before = seen(tmp_path)
    assert (np.diff(before.mean((1, 2, 3))) > 30).all() and all(shows(one, contrast=40) for one in before)
    tifffile.imwrite(tmp_path / "blazing.tif", (60000 * SCENE).astype("u2"))
    assert all(shows(one, contrast=15) for one in seen(tmp_path))
    (tmp_path / "blazing.tif").unlink()
    assert np.array_equal(seen(tmp_path), before)


def test_an_example_from_outside_is_shown_like_its_siblings(tmp_path):
    (tmp_path / "frames").mkdir()
    for n, peak in enumerate((500, 1500, 3000)):
        tifffile.imwrite(tmp_path / f"frames/{n}.tif", (peak * SCENE).astype("u2"))
    tifffile.imwrite(tmp_path / "dim.tif", dim := (520 * SCENE).astype("u2"))
    frames = retin.index(tmp_path / "frames", lambda image: [image.mean()])
    assert frames.search(tmp_path / "dim.tif").paths[0].name == frames.search(dim).paths[0].name == "0.tif"


@pytest.mark.parametrize("tones", [COLOUR, COLOUR // 2, 100 + COLOUR // 6])
def test_a_sixteen_bit_photograph_equals_its_twin(tones, tmp_path):
    fine = np.random.default_rng(0).integers(-100, 100, tones.shape)
    tifffile.imwrite(tmp_path / "deep.tif", (tones.astype(int) * 257 + fine).clip(0, 65535).astype("u2"))
    assert np.array_equal(retin.load_image(tmp_path / "deep.tif"), tones)


STACK = np.array([[GREYS[(t + c) % 4] for c in range(3)] for t in range(2)])  # time, channel, row, column
LAYOUTS = {
    "OME": (STACK, {"ome": True, "metadata": {"axes": "TCYX"}, "compression": "zlib"}),
    "OME, channels first": (STACK.swapaxes(0, 1), {"ome": True, "metadata": {"axes": "CZYX"}, "tile": (32, 32)}),
    "ImageJ": (STACK, {"imagej": True, "metadata": {"axes": "ZCYX"}}),
    "ImageJ, very large": (STACK, {"imagej": True, "metadata": {"axes": "TCYX"}, "truncate": True}),
    "interleaved bands": (np.moveaxis(STACK, 1, 3), {"planarconfig": "contig", "metadata": None}),
    "separate bands": (STACK, {"planarconfig": "separate", "metadata": None}),
    "a volume": (np.moveaxis(STACK, 1, 3), {"planarconfig": "contig", "volumetric": True, "tile": (2, 32, 32)}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_channels_combine_and_the_other_axes_are_pages(layout, tmp_path):
    samples, options = LAYOUTS[layout]
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="minisblack", **options)
    assert np.array_equal(seen(tmp_path), np.moveaxis(STACK, 1, 3))
    assert np.array_equal(seen(tmp_path, channels=[3, 2, 1]), np.moveaxis(STACK[:, ::-1], 1, 3))
    assert np.array_equal(retin.load_image(tmp_path / "a.tif", 2, channels=[2])[..., 0], STACK[1, 1])
    with pytest.raises(retin.RetinError, match="no channel 4"):
        retin.index(tmp_path, "paper", channels="4")


def test_no_channel_is_dropped(tmp_path, caplog):
    spots = np.zeros((7, 64, 96), "u2")
    for n in range(7):
        spots[n, 20:40, 12 * n : 12 * n + 9] = 300 * 2**n + np.arange(9)
    tifffile.imwrite(tmp_path / "seven.tif", spots, ome=True, metadata={"axes": "CYX"})
    colours = retin.load_image(tmp_path / "seven.tif")[30, 4:84:12]
    assert len(np.unique(colours, axis=0)) == 7 and colours.max(1).min() > 50
    tifffile.imwrite(tmp_path / "infrared.tif", np.dstack([COLOUR, GREYS[0]]), photometric="rgb", extrasamples=[0])
    assert np.array_equal(seen(tmp_path)[0], COLOUR) and "infrared.tif" in caplog.text and "channels" in caplog.text
    assert np.array_equal(retin.load_image(tmp_path / "infrared.tif", channels="4,1,2")[..., 0], GREYS[0])


def test_the_owners_tints_are_kept(tmp_path):
    ramp, dark = np.arange(256, dtype="u1"), np.zeros(256, "u1")
    tables = [np.array([dark, dark, ramp]), np.array([dark, ramp, dark])]
    tifffile.imwrite(tmp_path / "a.tif", STACK[0, :2], imagej=True, metadata={"axes": "CYX", "LUTs": tables})
    assert np.array_equal(retin.load_image(tmp_path / "a.tif"), np.dstack([0 * GREYS[0], GREYS[1], GREYS[0]]))


def test_each_file_of_an_ome_set_stands_alone(tmp_path):
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1"><UUID FileName="{c}.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
    )
    sizes = 'DimensionOrder="XYCZT" Type="uint8" SizeX="96" SizeY="64" SizeC="2" SizeZ="1" SizeT="1"'
    for c in range(2):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image><Pixels {sizes}>{planes}</Pixels></Image></OME>'
        tifffile.imwrite(tmp_path / f"{c}.tif", GREYS[c], description=xml, metadata=None)
    assert np.array_equal(seen(tmp_path)[..., 0], GREYS[:2])


TISSUE, LABEL = data.immunohistochemistry(), np.full((300, 100, 3), 200, "u1")


def ventana(file):
    about = {"extratags": [(700, "B", None, b'<iScan Magnification="20" ScanRes="0.5"/>')], "metadata": None}
    file.write(LABEL, description="Label Image", **about)
    for level in range(2):
        file.write(
            TISSUE[:: level + 1, :: level + 1], tile=(64, 64), description=f"level={level} mag={20 >> level}", **about
        )


def leica(file):
    def image(name, pixels, first, view):
        sizes = [f'sizeX="{pixels.shape[1] >> r}" sizeY="{pixels.shape[0] >> r}"' for r in range(2)]
        levels = "".join(f'<dimension {size} r="{r}" ifd="{first + r}"/>' for r, size in enumerate(sizes))
        light = "<scanSettings><illuminationSettings><illuminationSource>brightfield</illuminationSource>"
        light += (
            "</illuminationSettings><objectiveSettings><objective>20</objective></objectiveSettings></scanSettings>"
        )
        return f'<image name="{name}"><pixels {sizes[0]}>{levels}</pixels><view {view}/>{light}</image>'

    glass, specimen = (
        'sizeX="1000000" sizeY="3000000"',
        'sizeX="256000" sizeY="256000" offsetX="50000" offsetY="100000"',
    )
    images = image("glass", LABEL, 0, f'{glass} offsetX="0" offsetY="0"') + image("specimen", TISSUE, 2, specimen)
    space = "http://www.leica-microsystems.com/scn/2010/10/01"
    xml = f'<?xml version="1.0"?><scn xmlns="{space}"><collection {glass}>{images}</collection></scn>'
    for n, level in enumerate([LABEL, LABEL[::2, ::2], TISSUE, TISSUE[::2, ::2]]):
        file.write(level, tile=(64, 64), description=None if n else xml, metadata=None)


def hamamatsu(file):
    for pixels, lens in (TISSUE, 20), (TISSUE[::2, ::2], 10), (LABEL, -1):
        tags = [(271, "s", 0, "Hamamatsu"), (65420, "I", 1, 1), (65421, "f", 1, lens), (65424, "i", 1, 0)]
        packing = {"compression": "jpeg", "compressionargs": {"level": 98}, "subsampling": (1, 1), "rowsperstrip": 512}
        file.write(pixels, extratags=tags, metadata=None, **packing)


def aperio_33003(file):
    planes = np.asarray(Image.fromarray(TISSUE).convert("YCbCr"))
    tile = imagecodecs.jpeg2k_encode(planes, codecformat="j2k", mct=False, reversible=True)
    layout = {"shape": TISSUE.shape, "dtype": "u1", "tile": (512, 512), "compression": 33003, "photometric": "rgb"}
    file.write(iter([tile]), description="Aperio Image Library\n|AppMag = 20", metadata=None, **layout)


@pytest.mark.parametrize("scanner", [ventana, leica, hamamatsu, aperio_33003])
def test_a_slide_is_one_page_of_its_specimen(scanner, tmp_path):
    with tifffile.TiffWriter(tmp_path / "slide.tif") as file:
        scanner(file)
    assert np.abs(retin.load_image(tmp_path / "slide.tif") - TISSUE.astype(int)).mean() < 2
    assert len(retin.index(tmp_path, "paper")) == 1


def test_an_unscanned_tile_is_white(tmp_path):
    tiles = iter([TISSUE[:256, :256], None])
    tifffile.imwrite(tmp_path / "a.tif", tiles, shape=(256, 512, 3), dtype="u1", tile=(256, 256), compression="zlib")
    assert retin.load_image(tmp_path / "a.tif")[:, 256:].min() == 255


@pytest.mark.parametrize("name, preview", [("a.dng", 1), ("a.NEF", 1), ("a.TIF", 8)])
def test_a_raw_file_gives_its_preview_or_is_developed(name, preview, tmp_path):
    photo = data.coffee()
    with tifffile.TiffWriter(tmp_path / name) as file:
        about = {"subfiletype": 1, "subifds": 1, "extratags": [(50706, "B", 4, (1, 4, 0, 0))], "metadata": None}
        file.write(photo[::preview, ::preview], compression="jpeg", rowsperstrip=400, **about)
        mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        file.write(photo[..., 1].astype("u2") ** 2, photometric="cfa", extratags=mosaic, metadata=None)
    picture = retin.load_image(tmp_path / name)
    assert picture.shape == photo.shape and shows(picture, photo.mean(2) if preview == 1 else photo[..., 1])
    (tmp_path / "broken.cr2").write_bytes(b"II*\0" + bytes(99))
    assert [path.name for path, _ in retin.index(tmp_path, "paper").skipped] == ["broken.cr2"]


def test_twelve_bit_jpeg_2000_and_jpeg_xl(tmp_path):
    deep = COLOUR.astype("u2") * 257
    files = {
        "a.jp2": imagecodecs.jpeg2k_encode(deep >> 4, bitspersample=12, reversible=True),
        "b.jxl": imagecodecs.jpegxl_encode(COLOUR, lossless=True),
        "c.jxl": imagecodecs.jpegxl_encode(deep, lossless=True, usecontainer=True),
    }
    for name, file in files.items():
        (tmp_path / name).write_bytes(file)
    assert np.array_equal(seen(tmp_path), [COLOUR] * 3)
    with pytest.raises(retin.RetinError, match="96 × 64 pixels is past the limit"):
        retin.load_image(tmp_path / "b.jxl", box=(0, 0, 2, 2), max_pixels=1000)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_more(progressive, tmp_path):
    Image.fromarray(data.coffee()).save(file := io.BytesIO(), "JPEG", quality=95, progressive=progressive)
    (tmp_path / "a.jpg").write_bytes(file.getvalue()[:-2])
    assert np.array_equal(retin.load_image(tmp_path / "a.jpg"), Image.open(file))
    (tmp_path / "a.jpg").write_bytes(file.getvalue()[:-300])
    with pytest.raises(retin.RetinError, match="truncated"):
        retin.load_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_inks_without_a_profile_look_printed(name, tmp_path):
    Image.new("CMYK", (32, 32), (255, 0, 0, 0)).save(tmp_path / name)
    assert np.allclose(retin.load_image(tmp_path / name), (0, 174, 239), atol=3)


def pdf(size="400 300", field=""):
    objects = [
        "<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/DR<</Font<</F 5 0 R>>>>>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]/Annots[4 0 R]>>",
        f"<</Subtype/Widget/FT/Tx/T(name)/V({field})/F 4/DA(/F 60 Tf 0 g)/Rect[20 20 380 120]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_a_filled_form_behind_some_leading_bytes(tmp_path):
    (tmp_path / "filled.pdf").write_bytes(b"HTTP/1.1 200 OK\r\n\r\n" + pdf(field="Ada"))
    (tmp_path / "blank.pdf").write_bytes(pdf())
    assert [retin.load_image(tmp_path / name).min() for name in ("filled.pdf", "blank.pdf")] == [0, 255]


@pytest.mark.parametrize("tile", [0, 64])
def test_absurd_sizes_stop_only_their_own_files(tile, folder):
    (folder / "vast.pdf").write_bytes(pdf("2000000000 2000000000"))
    Image.new("1", (2_000_000, 1)).save(folder / "long.png")
    skipped = dict(retin.index(folder, lambda image: [image.mean()], tile=tile, working_pixels=1024).skipped)
    assert skipped.keys() == {folder / "vast.pdf", folder / "long.png"}
    assert all("past the limit" in reason for reason in skipped.values())


def test_a_long_pdf_is_opened_a_few_times_not_once_a_page(tmp_path, monkeypatch):
    document, opened = pypdfium2.PdfDocument.new(), []
    for _ in range(200):
        document.new_page(50, 50)
    document.save(tmp_path / "long.pdf")
    monkeypatch.setattr(pypdfium2, "PdfDocument", lambda file: opened.append(file) or type(document)(file))
    assert len(retin.index(tmp_path, lambda image: [image.mean()], working_pixels=1024)) == 200 and len(opened) <= 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_huge_transparent_picture_takes_little_more_than_its_own_size(tmp_path):
    picture = Image.new("RGBA", (10_000, 10_000))
    ImageDraw.Draw(picture).rectangle((0, 0, 5000, 10_000), "white")
    picture.save(tmp_path / "huge.png", compress_level=1)
    program = (
        "import resource, sys; from retin.images.loading import reading\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * 4096\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 600_000_000,) * 2)  # the picture is 400 MB\n"
        "with reading(sys.argv[1]) as source: print(source.read(pixels=65536)[9, ::255, 0])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "huge.png"]).split() == [b"[255", b"0]"]


def test_a_photo_library_gives_only_its_originals(sample, tmp_path):
    kept = ["Photos.photoslibrary/originals/A", "Old.photolibrary/Masters", "resources"]
    for place in *kept, "Photos.photoslibrary/resources/derivatives", "Old.photolibrary/Previews", "My Previews.lrdata":
        (tmp_path / place).mkdir(parents=True)
        shutil.copy(sample / "cat/0.jpg", tmp_path / place)
    assert {path.parent for path in retin.index(tmp_path, "paper").paths} == {tmp_path / place for place in kept}


def test_a_maps_polygons_lie_on_the_earth(command, tmp_path):
    sheet = Image.new("RGB", (200, 100), "ivory")
    ImageDraw.Draw(sheet).line((100, 0, 100, 100), "black", 3)
    grid = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 499_000, 0, -10, 1000)}  # 3° east, on the equator
    with rasterio.open(tmp_path / "sheet.tif", "w", "GTiff", 200, 100, 3, dtype="uint8", **grid) as raster:
        raster.write(np.moveaxis(np.asarray(sheet), 2, 0))

    def bounds(name):
        features = json.loads((tmp_path / name).read_text())["features"]
        points = np.vstack([feature["geometry"]["coordinates"][0] for feature in features])
        return *points.min(0), *points.max(0)

    command("segment", "sheet.tif", "--geojson", "parcels.geojson")
    command("segment", "sheet.tif", "--geojson", "pixels.geojson", "--pixels")
    command("search", ".", "--like", "sheet.tif", "-o", "hits.geojson")
    assert np.allclose([bounds("parcels.geojson"), bounds("hits.geojson")], (2.991, 0, 3.009, 0.009), atol=1e-4)
    assert bounds("pixels.geojson") == (0, 0, 200, 100)
