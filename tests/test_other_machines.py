"""Windows shares, locked-down installs and GPUs, by simulation."""

import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import requires
from pathlib import PureWindowsPath
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from numba.core import caching

import retin
from retin import runtime
from retin.networks import batching, running
from retin.store.catalogue import _address


def test_a_share_is_no_host_to_sqlite(folder):
    share = PureWindowsPath(r"\\nas\photos #1\.retin\catalogue.sqlite")
    address = urlsplit(_address(share, "rw"))
    assert (address.netloc, unquote(address.path), address.query) == ("", str(share), "mode=rw")
    assert len(retin.index(f"/{folder}", "paper")) == 30  # two slashes, as a share begins


def double(x):
    return 2 * x


def test_kernels_run_where_no_cache_can_be_written(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert runtime.kernel(double)(21) == 42


def test_threads_share_batches_and_take_turns_on_a_gpu(monkeypatch):
    torch, inside, crowded, sizes = pytest.importorskip("torch"), threading.Lock(), threading.Event(), []

    def model(images):
        if not inside.acquire(blocking=False):
            crowded.set()
        else:
            crowded.wait(0.05)
            inside.release()
        sizes.append(len(images))
        return torch.tensor(images[:, 0, 0, 0])

    def network(accelerator):
        return model

    def first_pixel(tone):
        if tone % 4 == 0:  # as SAM 2 does, outside any batch
            with running.running(network, "auto") as alone:
                return alone(np.full((1, 9, 9, 3), tone)).item()
        return batching.through(network, "auto", np.full((240, 240, 3), tone))

    for module in running, batching:
        monkeypatch.setattr(module, "accelerator_for", lambda name: "mps")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(first_pixel, range(16))) == list(range(16))
    assert not crowded.is_set() and set(sizes) == {1, 8}


def test_the_device_is_chosen_and_the_revision_recorded(sample, tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setenv("RETIN_DEVICE", "abacus")
    with pytest.raises(retin.RetinError, match="cannot use the device 'abacus'"):
        retin.index(sample / "cat", "dinov2", tmp_path)
    cats = retin.index(sample / "cat", "dinov2", tmp_path, device="cpu")
    assert len(cats.search(sample / "coffee/0.jpg")) == 10 and retin.open(tmp_path).settings.device == "auto"
    assert len(cats.features.description.recipe["revision"]) == 40


def test_the_gpl_encoder_is_needed_only_by_the_tests():
    assert [line.endswith('"dev"') for line in requires("retin") if line.startswith("pillow-heif")] == [True]
