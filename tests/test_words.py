"""Searching and sorting by words, on the real network."""

import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import retin
from retin import RetinError
from retin.networks import checkpoints

KINDS = {"brick": "a brick wall", "cat": "a cat", "coffee": "a cup of coffee", "rocket": "a rocket"}


@pytest.fixture(scope="module")
def indexed(sample, tmp_path_factory):
    """Six pictures of each of four kinds; tests may add sessions to it, and nothing else."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("words")
    for kind in KINDS:
        (folder / kind).mkdir()
        for number in range(6):
            shutil.copy(sample / kind / f"{number}.jpg", folder / kind)
    return retin.index(folder, "siglip2")


def kinds(paths):
    return [path.parent.name for path in paths]


def test_a_description_matches_its_pictures(indexed):
    for kind, text in KINDS.items():
        assert kinds(indexed.search(text=text).matches.paths) == [kind] * 6
    assert kinds(indexed.search(text="un chat").paths[:6]) == ["cat"] * 6


def test_spelling_that_means_the_same_gives_the_same(indexed):
    plain = indexed.search(text="tasse de café")
    for text in "TASSE de CAFÉ", " tasse_de-cafe\u0301\n":
        assert np.array_equal(indexed.search(text=text).scores, plain.scores)


@pytest.mark.parametrize("text", ["a giraffe", "an accordion", "<eos>'; DROP TABLE labels; --"])
def test_a_description_that_fits_nothing_matches_nothing(indexed, text):
    hits = indexed.search(text=text)
    assert len(hits) == 24 and not hits.matches and hits.probabilities.max() < 0.5


def test_any_of_several_but_not_another(indexed):
    either = ["a cat", "a rocket"]
    assert sorted(kinds(indexed.search(text=either).paths[:12])) == ["cat"] * 6 + ["rocket"] * 6
    assert set(kinds(indexed.search(text=either, avoid="an animal").matches.paths)) == {"rocket"}
    by_examples = indexed.search(["cat/0.jpg", "rocket/0.jpg"], avoid="a cat")
    assert kinds(by_examples.matches.paths).count("cat") == 1  # the example itself


def test_answers_overrule_words_and_spread(indexed, sample):
    hits = indexed.search("rocket/0.jpg", "cat/0.jpg", text="a cat")
    assert hits.paths[0].match("rocket/0.jpg") and hits.paths[-1].match("cat/0.jpg")
    assert sorted(kinds(hits.paths[:11])) == ["cat"] * 5 + ["rocket"] * 6


def test_pictures_from_outside_correct_words(indexed, sample):
    inside, outside = (indexed.search(like, text="a giraffe") for like in ("coffee/0.jpg", sample / "coffee/9.jpg"))
    assert "coffee" not in kinds(indexed.search(text="a giraffe").paths[:6])
    assert kinds(inside.paths[1:2]) == kinds(outside.paths[:1]) == ["coffee"]
    either = indexed.search(unlike=sample / "cat/9.jpg", text=["a cat", "a rocket"])
    assert kinds(either.paths[:6]) == ["rocket"] * 6 and "cat" not in kinds(either.matches.paths)


def test_within_narrows_the_results(indexed):
    assert not indexed.search(text="a cat", within="brick").matches
    assert len(indexed.search(text="a cat", within="cat").matches) == 6
    assert not indexed.search(text="a cat", within=[])
    for within, cats in ([], 0), ("cat/0.jpg", 1), (["cat/0.jpg", "cat/1.jpg"], 2):
        assert list(map(len, indexed.classify(["cat", "rocket"], within=within).values())) == [cats, 0]


def test_a_named_session_keeps_its_words_and_undoes_them(indexed):
    session = indexed.session(name="it's <b>", text="a cat", avoid="a drawing")
    session.label(unlike="brick/0.jpg")
    session.describe("a rocket")
    resumed = retin.open(indexed.store).session(name="it's <b>")
    assert kinds(resumed.ranking().paths[:6]) == ["rocket"] * 6 and list(resumed.words.avoided) == ["a drawing"]
    resumed.undo()
    assert kinds(resumed.ranking().paths[:6]) == ["cat"] * 6 and len(resumed.unlike) == 1
    assert len(set(resumed.suggest(10))) == 10 and resumed.estimate().figures.keys() == {"precision", "recall"}
    resumed.undo()
    resumed.undo()
    assert not resumed.words.wanted and not resumed.unlike


def test_names_alone_sort_a_folder(indexed):
    for classes in indexed.classify(text=KINDS), indexed.session(text=KINDS).classes():
        assert {name: kinds(hits.paths) for name, hits in classes.items()} == {kind: [kind] * 6 for kind in KINDS}
    mixed = indexed.classify({"odd": "brick/0.jpg"}, text=["cat", "coffee", "rocket"])
    assert kinds(mixed["odd"].paths) == ["brick"] * 6
    assert set(indexed.classify(["cat", "rocket"])) == {"cat", "rocket"}


def test_what_words_taught_is_saved_as_a_model(indexed, sample, tmp_path):
    for kind in KINDS:
        shutil.copy(sample / kind / "9.jpg", tmp_path / f"{kind}.jpg")
    indexed.session(text=KINDS).model().save(tmp_path / "classes.retin")
    classes = retin.load_model(tmp_path / "classes.retin").apply(tmp_path)
    assert {name: hits.paths[0].stem for name, hits in classes.items()} == {kind: kind for kind in KINDS}
    assert [path.stem for path in indexed.search(text="a cat").model().apply(tmp_path).matches.paths] == ["cat"]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"text": "  "}, "a description is some words"),
        ({"text": 7}, "a description is some words"),
        ({"text": ["cat", None]}, "a description is some words"),
        ({"text": "a\0cat"}, "a description is some words"),
        ({"text": "a cat " * 100}, "too long"),
        ({"text": "a cat " * 1_000_000}, "too long"),
        ({"avoid": "a cat"}, "at least one example"),
        ({"text": "a cat", "learner": "svm"}, "its own learner"),
    ],
    ids=range(8),
)
def test_bad_words_are_refused(indexed, options, message):
    with pytest.raises(RetinError, match=message):
        indexed.search(**options)


def test_refused_words_leave_a_session_as_it_was(indexed):
    session = indexed.session(name="kept", text="a cat")
    with pytest.raises(RetinError, match="too long"):
        session.describe("a rocket " * 100)
    assert list(indexed.session(name="kept").words.wanted) == ["a cat"]


def test_words_find_a_tile(indexed, sample, tmp_path):
    sheet = Image.new("RGB", (768, 512))
    for number, name in enumerate(["brick", "grass", "gravel", "brick", "grass", "cat"]):
        sheet.paste(Image.open(sample / name / "0.jpg").resize((256, 256)), (number % 3 * 256, number // 3 * 256))
    sheet.save(tmp_path / "sheet.png")
    best = retin.index(tmp_path, "siglip2", tile=256).search(text="a cat")[0]
    assert min(best.box[0] - 384, best.box[1] - 128) >= 0


def test_a_folder_of_one_picture(indexed, sample, tmp_path):
    shutil.copy(sample / "cat/0.jpg", tmp_path)
    one = retin.index(tmp_path, "siglip2")
    assert len(one.search(text="a cat").matches) == 1 and not one.search(text="a giraffe").matches
    assert one.classify(["cat", "rocket"])["cat"].probabilities[0] > 0.5


def test_the_commands_take_words(indexed, command, tmp_path):
    folder = indexed.paths[0].parents[1]
    either = "-t", "a cat", "--text", "a rocket"
    status, lines, _ = command("search", folder, *either, "--avoid", "a cat", "--matches", "--save-model", "m.retin")
    assert status == 0 and lines and all("/rocket/" in line for line in lines)
    assert not retin.load_model(tmp_path / "m.retin").classes
    lines = command("classify", folder, "-t", "cat", "-t", "rocket", "--within", "cat")[1]
    assert len(lines) == 6 and all(line.endswith("\tcat") for line in lines)
    assert command("answer", folder, "typed", "--text", "a cup of coffee")[0] == 0
    assert all("/coffee/" in line for line in command("search", folder, "--session", "typed", "--top", 6)[1])


def test_a_store_without_words_names_the_command_that_mends_it(indexed, sample, tmp_path, command):
    folder = tmp_path / "my photos; 2"
    folder.mkdir()
    shutil.copy(sample / "cat/0.jpg", folder)
    message = command("search", folder, "--text", "a cat")[0]
    assert 'pip install ".[siglip2]"' in message
    assert command(*shlex.split(message.partition("and then: retin")[2]))[0] == 0
    assert len(command("search", folder, "--text", "a cat", "--matches")[1]) == 1


def test_own_vectors_have_no_words():
    with pytest.raises(RetinError, match="your own vectors"):
        retin.from_vectors(["/a.jpg", "/b.jpg"], np.eye(2)).search(text="a cat")


def test_a_search_by_words_needs_no_host_and_half_the_network(indexed):
    program = f"""
import socket, sys, retin
socket.socket.connect = socket.getaddrinfo = None
assert retin.open({str(indexed.store)!r}).search(text="a cat").matches
from retin.networks import vision
assert vision.siglip2.cache_info().currsize == 0 and "transformers" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stderr.replace("retin: compiling for this machine; this happens once\n", "")) == (0, "")


def test_a_download_is_announced_and_its_failure_explained(indexed, monkeypatch, capsys):
    def unreachable(*arguments, **options):
        assert "1,535 MB" in capsys.readouterr().err
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with pytest.raises(RetinError, match="cannot download google/siglip2.*no route"):
        checkpoints.SIGLIP2.fetch()
