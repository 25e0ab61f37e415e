"""How a pile is answered and how pictures are scribbled on, for the benchmarks that share those tasks."""

import random

import numpy as np
from harness import DATA
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize


def kind(path):
    return path.parent.name


def name_them(session, paths):
    session.assign({name: [path for path in paths if kind(path) == name] for name in dict.fromkeys(map(kind, paths))})


def marked(classes, leave_out=()):
    """For each picture, whether its class is right, and its probability."""
    rows = [(p, name, chance) for name, hits in classes.items() for p, chance in zip(hits.paths, hits.probabilities)]
    return np.array([(kind(p) == name, chance) for p, name, chance in rows if p not in leave_out]).T


def miscalibration(right, chances):
    return np.abs(np.bincount(np.minimum(chances * 10, 9).astype(int), right - chances)).sum() / len(right)


def sorted_pile(photos, answers, within=None):
    session, seen = photos.session(within=within), set()
    while len(seen) < answers:
        name_them(session, asked := session.suggest(min(10, answers - len(seen))))
        seen.update(asked)
    return session, seen


def masks_of(name):
    paths = sorted((DATA / name / "images").iterdir())
    return {path: np.asarray(Image.open(DATA / name / "masks" / f"{path.stem}.png")) for path in paths}


def scribbled(mask, rng):
    scribbles = np.zeros_like(mask)
    for label in np.unique(mask[mask > 0]):
        spine = np.argwhere(skeletonize(ndimage.binary_erosion(mask == label, iterations=2)))
        for start in rng.sample(list(spine), min(len(spine), 3)):
            line = np.zeros(mask.shape, bool)
            line[*spine[np.abs(spine - start).max(1) <= 25].T] = True
            scribbles[ndimage.binary_dilation(line)] = label
    return scribbles


def scribble_draws(masks, count=3):
    classes = set(np.unique(np.concatenate([mask[mask > 0] for mask in masks.values()])))
    for rng in map(random.Random, range(count)):
        scribbles = {}
        while classes - {label for one in scribbles.values() for label in np.unique(one)}:
            scribbles = {path: scribbled(masks[path], rng) for path in rng.sample(sorted(masks), 5)}
        yield scribbles


def mean_iou(maps, masks, left_out):
    true, found = np.hstack([(mask[mask > 0], maps[p][mask > 0]) for p, mask in masks.items() if p not in left_out])
    return np.mean([((true == n) & (found == n)).sum() / ((true == n) | (found == n)).sum() for n in np.unique(true)])
