"""Ways to copy a picture, and families of pictures that look like copies and are not. The benchmarks use them too."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps


def pick(rng, *options):
    return options[rng.integers(len(options))]


def words(rng, count):
    return " ".join("".join(rng.choice(list("etaoinshrdlucm"), rng.integers(3, 9))) for _ in range(count))


def resized(photo, rng):
    scale, filters = rng.uniform(0.4, 1.2), Image.Resampling
    size = round(photo.width * scale), round(photo.height * scale)
    return photo.resize(size, pick(rng, filters.BICUBIC, filters.BILINEAR, filters.LANCZOS))


def cropped(photo, rng):
    return resized(photo.crop(tuple((rng.uniform(0, 0.08, 4) * (1, 1, -1, -1) + (0, 0, 1, 1)) * (photo.size * 2))), rng)


def grey(photo, rng):
    return photo.convert("L", pick(rng, None, (0.2126, 0.7152, 0.0722, 0), (1 / 3, 1 / 3, 1 / 3, 0)))


def brightened(photo, rng):
    amount = rng.uniform(1.1, 1.5)
    return pick(
        rng,
        ImageEnhance.Brightness(photo).enhance(amount),
        photo.point(lambda v: 255 * (v / 255) ** (1 / amount)),
        photo.point(lambda v: v + 80 * (amount - 1)),
    )


def bordered(photo, rng):
    width = round(rng.uniform(0.02, 0.15) * max(photo.size))
    return ImageOps.expand(
        photo, pick(rng, width, width, (0, width), (width, 0)), pick(rng, "white", "black", "#c8b89a")
    )


def watermarked(photo, rng):
    layer, style = Image.new("RGBA", photo.size), pick(rng, "corner", "corner", "across", "outlined", "band")
    pen, (width, height), text = ImageDraw.Draw(layer), photo.size, "© " + words(rng, 1).title() + " Photo"
    ink = (*pick(rng, (255, 255, 255), (255, 255, 255), (0, 0, 0), (255, 0, 0)), int(rng.integers(100, 256)))
    if style == "across":
        pen.text((width / 2, height / 2), text, (*ink[:3], ink[3] // 2), anchor="mm", font_size=width / 9)
        layer = layer.rotate(pick(rng, 0, 30))
    elif style == "band":
        pen.rectangle((0, 0.85 * height, width, 0.95 * height), (0, 0, 0, 100))
        pen.text((width / 2, 0.9 * height), text, "white", anchor="mm", font_size=0.06 * height)
    else:
        outline = {"stroke_width": 1, "stroke_fill": "black"} if style == "outlined" else {}
        size = width * rng.uniform(0.04, 0.07)
        pen.text(
            (0.97 * width, 0.96 * height), text, "white" if outline else ink, anchor="rd", font_size=size, **outline
        )
    return Image.alpha_composite(photo.convert("RGBA"), layer).convert("RGB")


COPIES = {
    "recompressed": lambda photo, rng: photo,
    "resized": resized,
    "cropped": cropped,
    "mirrored": lambda photo, rng: pick(rng, ImageOps.mirror, ImageOps.flip)(photo),
    "turned": lambda photo, rng: photo.rotate(pick(rng, 90, 180, 270), expand=True),
    "grey": grey,
    "brightened": brightened,
    "bordered": bordered,
    "watermarked": watermarked,
}


def invoices(photo, other, rng, count):
    """One template; half of them also share every line, and differ only in their number."""
    size, ink, common = int(rng.integers(16, 28)), pick(rng, "black", "#444"), [words(rng, 4) for _ in range(8)]
    for n in range(count):
        page = Image.new("RGB", (1240, 1754), "white")
        pen = ImageDraw.Draw(page)
        pen.rectangle((80, 80, 1160, 220), "#204080")
        pen.text((100, 260), f"Invoice {1030 + n}", ink, font_size=size)
        for row, line in enumerate(common if n % 2 else [words(rng, 4) for _ in range(rng.integers(3, 9))]):
            pen.line((80, 520 + 60 * row, 1160, 520 + 60 * row), "black", 2)
            pen.text((100, 535 + 60 * row), line, ink, font_size=size)
        yield page


def slides(photo, other, rng, count):
    """Each adds one line to the last, beside the same photograph."""
    slide, ink = Image.new("RGB", (1280, 720), pick(rng, "white", "#10203a")), pick(rng, "#888", "#d04020")
    slide.paste(photo.resize((480, 360)), (740, 200))
    for n in range(count):
        ImageDraw.Draw(slide).text((80, 120 + 60 * n), words(rng, 3), ink, font_size=30)
        yield slide.copy()


def screenshots(photo, other, rng, count):
    """A window on a wallpaper, in which a small counter changes, or the colour of a lamp."""
    screen, paper = photo.resize((1440, 900)), pick(rng, ("#f4f4f4", "#222"), ("#202428", "#ccc"))
    pen = ImageDraw.Draw(screen)
    pen.rectangle((150, 100, int(rng.integers(700, 1400)), 800), paper[0])
    for row in range(20):
        pen.text((170, 160 + 24 * row), words(rng, 8), paper[1], font_size=13)
    for n in range(count):
        shot = screen.copy()
        ImageDraw.Draw(shot).text((200, 120), f"Inbox ({13 + n // 2 * 5})", paper[1], font_size=13)
        ImageDraw.Draw(shot).ellipse((170, 120, 186, 136), ("#e04040", "#20a040")[n % 2])
        yield shot


def dark_frames(photo, other, rng, count):
    """Sensor noise over a faint glow, with the same hot pixels in each."""
    hot, level, noise = rng.random((480, 640, 1)) < 2e-4, rng.uniform(3, 15), rng.uniform(1.5, 4)
    for _ in range(count):
        frame = level + np.linspace(0, 4, 640)[:, None] + 200 * hot + rng.normal(0, noise, (480, 640, 3))
        yield Image.fromarray(frame.clip(0, 255).astype(np.uint8))


def bursts(photo, other, rng, count):
    """A subject crosses a still scene, from outside it; it is a piece of another photograph, or a plain ball."""
    scene, height = ImageOps.contain(photo, (900, 900)), int(rng.integers(20, 120))
    size = round(height * rng.uniform(0.4, 3.5)), height
    subject = pick(rng, other.resize(size), other.resize(size), Image.new("RGB", size, pick(rng, "orange", "white")))
    outline, top, stride = Image.new("L", size), int(rng.integers(scene.height - height)), rng.uniform(0.1, 1.6)
    pick(rng, ImageDraw.Draw(outline).ellipse, ImageDraw.Draw(outline).rectangle)((0, 0, *size), 255)
    step = min(stride * size[0], (scene.width - 70) / count)  # it stays in view
    for n in range(count):
        frame = scene.copy()
        frame.paste(subject, (round(30 + (n - 1) * step) if n else -size[0], top), outline)
        yield Image.fromarray(
            (np.asarray(frame) + rng.normal(0, 2, (frame.height, frame.width, 1))).clip(0, 255).astype(np.uint8)
        )


LOOKALIKES = {f.__name__.replace("_", " "): f for f in (invoices, slides, screenshots, dark_frames, bursts)}
