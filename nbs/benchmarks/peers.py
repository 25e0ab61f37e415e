"""What one would write without retin, from well-known libraries."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import cv2
import faiss
import numpy as np
from PIL import Image
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC


def opencv_features(path):
    """L*a*b* and 12 Gabor magnitudes for each pixel, by separable filters."""
    colours = cv2.cvtColor(cv2.imread(str(path)).astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
    grey, magnitudes = colours[..., 0] - colours[..., 0].mean(), []
    for wavelength in 4, 8, 16:
        offsets = np.arange(-int(1.25 * wavelength), int(1.25 * wavelength) + 1)
        window = cv2.getGaussianKernel(len(offsets), wavelength / 2)[:, 0]
        for angle in np.radians([0, 45, 90, 135]):
            u, v = (window * np.exp(2j * np.pi * offsets * f(angle) / wavelength) for f in (np.cos, np.sin))

            def filtered(x, y, grey=grey):
                return cv2.sepFilter2D(grey, -1, x, y) if min(abs(x).max(), abs(y).max()) > 1e-9 else np.float32(0)

            real = filtered(u.real, v.real) - filtered(u.imag, v.imag)
            magnitudes.append(cv2.magnitude(real, filtered(u.real, v.imag) + filtered(u.imag, v.real)))
    return colours.reshape(-1, 3), cv2.merge(magnitudes).reshape(-1, 12)


def faiss_codebooks(paths):
    pools = map(np.vstack, zip(*([kind[::97] for kind in opencv_features(path)] for path in paths)))
    books = []
    for pool in pools:
        books.append(faiss.Kmeans(pool.shape[1], 25))
        books[-1].train(pool)
    return books


def opencv_signatures(paths, books, workers):
    """The paper's signature with the codebooks given, one image to a thread, which is the peer's fastest way."""

    def signature(path):
        faiss.omp_set_num_threads(1)
        codes = (book.index.search(kind, 1)[1][:, 0] for book, kind in zip(books, opencv_features(path)))
        return np.concatenate([np.bincount(code, minlength=25) / len(code) for code in codes])

    cv2.setNumThreads(1)
    with ThreadPoolExecutor(workers) as pool:
        return np.array(list(pool.map(signature, paths)))


@cache
def _pretrained(kind, name):
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return getattr(transformers, kind).from_pretrained(name).eval()


def _outputs(model, paths, means, deviations):
    """In float32, at 224 pixels, in batches of 16."""
    import torch

    for start in range(0, len(paths), 16):
        pixels = np.stack([Image.open(path).convert("RGB").resize((224, 224)) for path in paths[start : start + 16]])
        batch = torch.tensor((pixels / 255 - means) / deviations, dtype=torch.float32)
        with torch.inference_mode():
            yield model(batch.permute(0, 3, 1, 2))


def plain_dinov2(paths):
    """DINOv2-small through transformers: class tokens and patch tokens."""
    model = _pretrained("AutoModel", "facebook/dinov2-small")
    outputs = _outputs(model, paths, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    tokens = np.concatenate([out.last_hidden_state.half().numpy() for out in outputs])
    return tokens[:, 0].astype(np.float32), tokens[:, 1:].reshape(len(paths), 16, 16, -1)


def plain_siglip2(paths):
    """SigLIP 2 through transformers: the pictures' embeddings, and no patch tokens."""
    model = _pretrained("SiglipVisionModel", "google/siglip2-base-patch16-224")
    return np.concatenate([out.pooler_output.numpy() for out in _outputs(model, paths, 0.5, 0.5)]), None


def chi2_svm(vectors):
    """The paper's learner from scikit-learn: a function from examples and counter-examples to scores."""
    distances = -additive_chi2_kernel(vectors)
    gram = np.exp(-distances / distances.mean())

    def scores(like, unlike):
        if not unlike:
            return gram[like].mean(0)
        known = like + unlike
        svm = SVC(C=10, kernel="precomputed").fit(gram[np.ix_(known, known)], np.arange(len(known)) < len(like))
        return svm.decision_function(gram[:, known])

    return scores


def mean_rule(vectors):
    """FiftyOne's rule: cosine similarity to 2 mean(like) - mean(unlike)."""
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return lambda like, unlike: vectors @ (2 * vectors[like].mean(0) - (vectors[unlike].mean(0) if unlike else 0))
