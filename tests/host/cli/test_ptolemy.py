"""Guarding a net, attacking it, and detecting with it."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

from tests.support.judging import assert_judged_by, assert_judges_as
from tests.support.random_models import random_records
from tests.support.random_nets import random_hybrid, random_net
from tests.support.random_paths import with_classifier
from yett import connect, load_model
from yett.cli import main
from yett.ptolemy import PRESETS, Detector
from yett_models.data.synthetic import traffic
from yett_models.ptolemy.profiling import profile
from yett_soc.profiles import quickest_profile

FEW = "--pairs 40 --attacks bim,jsma --strength 0.2"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    pyarrow.csv.write_csv(traffic(3000, seed=1), folder / "train.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in (
            "train mlp train.csv -o net.yett --binary --layers 16,8 --steps 400",
            f"guard net.yett train.csv -o guarded.yett {FEW}",
        ):
            assert main(line.split()) == 0
    return folder


@pytest.fixture(autouse=True)
def files(made, workspace):
    shutil.copytree(made, workspace, dirs_exist_ok=True)


def test_detect_flags_the_rows_that_attack_crafts(yett, read_csv):
    found = yett(f"attack guarded.yett rows.csv {FEW} -o c.parquet --plot a.svg --json").json
    assert [each["fooled"] for each in found["attacks"].values()] == [40, 40]
    assert all(words in Path("a.svg").read_text() for words in ("jsma, AUC", "telling class"))
    summary = yett("detect guarded.yett c.parquet --device reference -o v.csv --json").json
    flagged = sum(40 * each["flagged"] for each in found["attacks"].values())
    assert (summary["accuracy"], summary["adversarial"]) == (0, round(flagged))
    rows = read_csv("v.csv")
    scores = [[float(r["adversarial_score"]) for r in rows if r["adversarial"] == n] for n in "01"]
    assert len(scores[1]) == summary["adversarial"] > 0
    assert max(scores[0], default=0) <= min(scores[1]) <= 1
    assert "look crafted" in yett("detect guarded.yett rows.csv --device reference").out


def test_a_net_with_no_detector_is_attacked_too(yett):
    out = yett("attack net.yett rows.csv --pairs 5 --plot a.svg").out
    assert all(words in out for words in ("cw-l2", "adaptive", "success", "margin's AUC"))
    assert "detector" not in out + Path("a.svg").read_text()


def test_labels_that_the_net_lacks_are_pointed_out(yett, relabel):
    yett("train mlp train.csv -o classes.yett --layers 8 --steps 100")
    relabel("odd.csv", lambda label: "harmless" if label == "benign" else label)
    outcome = yett("attack classes.yett odd.csv --attacks fgsm --pairs 3")
    assert "the net has no class for 'harmless'" in outcome.err


def test_images_are_attacked_in_whole_pixels(yett):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=600)
    images = rng.integers(120, size=(600, 4, 4)) + 60 * (np.arange(4) == labels[:, None])[:, None]
    np.savez("images.npz", x=images.astype(np.uint8), y=labels)
    assert yett("train mlp images.npz -o i.yett --layers 8 --steps 300").status == 0
    assert yett("attack i.yett images.npz --attacks fgsm --pairs 9 -o c.parquet").status == 0
    pixels = np.array(pyarrow.parquet.read_table("c.parquet").drop_columns(["crafted_by", "label"]))
    assert not (pixels % 1).any()
    assert 0 <= pixels.min() < pixels.max() <= images.max()
    assert yett("detect i.yett c.parquet --device reference --json").json["accuracy"] == 0


def test_options_reach_the_model_and_inspect_shows_them(yett):
    line = f"guard guarded.yett train.csv -o g.yett {FEW} --preset bwcu --theta 0.75 --layers 2"
    structure = yett(f"{line} --no-recompute --json").json["structure"]
    assert [(n["layer"], n["threshold"]) for n in structure["rules"]] == [(1, 0.75), (2, 0.75)]
    out = yett("inspect g.yett --plot g.png").out
    assert all(words in out for words in ("backward paths through 2", "findrf", "cumulative"))


def test_class_paths_are_kept_for_the_same_net_alone(yett):
    line = f"train.csv -o g.yett {FEW} --paths-from guarded.yett --seed 1"
    assert yett(f"guard net.yett {line}").status == 0
    old, new = (load_model(name).parameters.tracing for name in ("guarded.yett", "g.yett"))
    np.testing.assert_array_equal(old.class_paths, new.class_paths)
    yett("train mlp train.csv -o other.yett --binary --layers 16,8 --steps 50")
    assert "class paths are from another net" in yett(f"guard other.yett {line}").error


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("guard model.yett rows.csv -o g.yett", 1, "a neural net is needed"),
        ("guard net.yett rows.csv -o g.yett --theta 2", 2, "at most 1, not 2.0"),
        ("guard net.yett rows.csv -o g.yett --layers 9", 1, "from 1 to 3, not 9"),
        ("guard net.yett rows.csv -o g.yett --preset fast", 2, "no preset 'fast'"),
        ("guard net.yett rows.csv -o g.yett --paths-from net.yett", 1, "has no detector"),
        ("guard net.yett rows.csv -o g.yett --attacks fgsm --strength 1e-7", 1, "net 0 times"),
        ("attack net.yett rows.csv --attacks pgd", 2, "no attack 'pgd'"),
        ("attack net.yett rows.csv -o c.csv", 1, "must end in .parquet"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(yett, line, status, cause):
    outcome = yett(line)
    assert (outcome.status, cause in outcome.error) == (status, True), outcome.err
    assert not [*Path().glob("g.yett"), *Path().glob("c.*")]


@pytest.mark.parametrize("name", ["sim", pytest.param("sim+uart", marks=pytest.mark.full)])
def test_every_preset_runs_in_the_soc_between_other_models(name):
    net = random_net(0, [("conv", 2), "pool", 4, 3], (3, 3, 1))
    records, others = random_records(0, 40), [random_hybrid(0, 3), net] * 2
    with connect(name) as device:
        for preset, other in zip(PRESETS, others, strict=True):
            tracing = profile(net.parameters.integer, Detector.preset(preset), records)
            model = with_classifier(replace(net, parameters=net.parameters.with_tracing(tracing)))
            device.load(model)
            assert_judged_by(device.detect(records[:6]), model, records[:6])
            assert device.status().model.engine == "neural+forest"
            device.load(other)
            assert_judges_as(device, other, 3)
        counters = device.status().counters
        assert counters["records_in"] == counters["verdicts_out"]


@pytest.mark.full
def test_detect_on_the_simulator_writes_what_the_reference_does(yett):
    assert quickest_profile(load_model("guarded.yett")) == "ptolemy"
    for device in ("sim", "reference"):
        assert yett(f"detect guarded.yett rows.csv --device {device} -o {device}.csv").status == 0
    assert Path("sim.csv").read_text() == Path("reference.csv").read_text()
