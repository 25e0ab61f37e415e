"""Windows shares, locked-down installs and GPUs, by simulation."""

import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import requires
from pathlib import PureWindowsPath
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from numba.core import caching

import retin
from retin import runtime
from retin.signatures import dinov2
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


def test_threads_take_turns_on_a_gpu(monkeypatch):
    torch, inside, crowded = pytest.importorskip("torch"), threading.Lock(), threading.Event()

    def network(batch):
        if not inside.acquire(blocking=False):
            crowded.set()
        else:
            crowded.wait(0.05)
            inside.release()
        return SimpleNamespace(last_hidden_state=torch.ones(1, 257, 4))

    network.device, network.dtype = "cpu", torch.float32
    monkeypatch.setattr("retin.signatures.networks._device", lambda name: "mps")
    monkeypatch.setattr(dinov2, "_network", lambda device: network)
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(dinov2.tokens, np.zeros((4, 32, 32, 3), np.uint8)))) == 4 and not crowded.is_set()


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
