import csv
import os
import shutil
import sys

import pytest
from hypothesis import settings

import retin
from retin.app.cli import main

settings.register_profile("retin", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("retin")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return retin.sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def photos(sample):
    """The sample with the default signature and regions; tests must not change it."""
    return retin.index(sample, regions=True)


@pytest.fixture(scope="session")
def paper(sample, tmp_path_factory):
    return retin.index(sample, "paper", tmp_path_factory.mktemp("paper"))


@pytest.fixture(scope="session")
def cups(sample):
    """The true box of each scene that holds a cup."""
    with open(sample / "boxes.csv", newline="") as file:
        return {sample / name: tuple(map(int, box)) for name, label, *box in csv.reader(file) if label == "cup"}


@pytest.fixture
def folder(sample, tmp_path):
    """Thirty pictures of three kinds, free to be changed."""
    for kind in "brick", "cat", "rocket":
        shutil.copytree(sample / kind, tmp_path / "photos" / kind)
    return tmp_path / "photos"


@pytest.fixture
def command(monkeypatch, capsysbinary, tmp_path):
    """Runs a command line in `tmp_path`; gives its status, its output lines and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["retin", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsysbinary.readouterr()
        return stop.value.code, os.fsdecode(out).splitlines(), err.decode()

    return run
