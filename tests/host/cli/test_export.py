import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support.random_models import random_forest, random_knn, random_lattice
from tests.support.random_nets import random_hybrid, random_net
from tests.support.random_paths import randomly_traced, with_classifier
from yett_models.model_file import load_model, save_model
from yett_models.schema import Feature, Schema


def run_its_readme(folder):
    """Run the commands that the export's own page gives, without optimising the C++."""
    commands = re.search(r"(?s)```sh\n(.*?)```", Path(folder, "README.md").read_text())[1]
    quick = commands.replace("--binary", "--binary -j 2 -MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0'")
    return subprocess.run(["sh", "-ec", quick], cwd=folder, capture_output=True, text=True)


def assert_testbench_passes_and_can_fail(folder, wrong_bit=0):
    run = run_its_readme(folder)
    assert (run.returncode, run.stderr) == (0, "")
    assert "PASS: 400 verdicts" in run.stdout
    expected = Path(folder, "verdicts.hex")
    verdicts = expected.read_text().split()
    assert len(set(verdicts)) > len(verdicts) / 2

    verdicts[75] = f"{int(verdicts[75], 16) ^ 1 << wrong_bit:x}"
    expected.write_text("\n".join(verdicts) + "\n")
    run = subprocess.run(["obj_dir/Vtestbench"], cwd=folder, capture_output=True, text=True)
    assert run.returncode != 0
    assert "FAIL: verdict 75" in run.stdout


def around_zero(model):
    """Move a random model's tables to the codes that real values have."""
    integer = model.parameters.integer
    ones = np.ones_like(integer.base)
    integer = replace(integer, shift=7 * ones, base=250 * ones, last=63 * ones)
    return replace(model, parameters=replace(model.parameters, integer=integer))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (None, ""),
        (random_lattice(1, 3, 3, "hypercube", features=77), "--parallelism 3 --beat-bits 32"),
        (random_lattice(2, 1, features=5, any_wiring=True), "--hypercube --rank 5 --steps 100"),
        (random_lattice(3, 2), "--parallelism 2 --lanes 2"),
        (random_lattice(4, 4, features=50), "--parallelism 2 --beat-bits 128"),
    ],
    ids=["demo", "unrolled", "roomy", "lanes", "long beats"],
)
def test_an_export_passes_lint_and_its_own_testbench(yett, model, options):
    if model:
        save_model(around_zero(model), "mine.yett")
        options += " --model mine.yett"
    assert yett(f"export lattice -o out/core {options}").status == 0
    assert_testbench_passes_and_can_fail("out/core")


def test_the_port_table_lists_the_modules_ports(yett):
    assert yett("export lattice -o core --json").json["capacity"]["features"] == 14
    header = Path("core/yett_lattice.v").read_text().split(");")[0]
    declared = re.findall(r"(input|output) +(?:wire|reg) +(?:\[(\d+):0\] +)?(\w+)", header)
    listed = re.findall(r"\| (\w+) \| (input|output) \| (\d+) ", Path("core/README.md").read_text())
    assert len(listed) == 16
    assert sorted(listed) == sorted((n, way, str(int(top or 0) + 1)) for way, top, n in declared)


def test_the_same_capacities_give_the_same_core_for_any_model(spawn):
    for seed in (1, 2):
        save_model(random_lattice(seed, 3 + seed), f"{seed}.yett")
        line = f"export lattice --model {seed}.yett -o {seed} --lattices 8 --steps 64"
        assert spawn(line).finish().status == 0
    assert Path("1/yett_lattice.v").read_text() == Path("2/yett_lattice.v").read_text()
    assert Path("1/model.hex").read_text() != Path("2/model.hex").read_text()


def test_the_command_in_the_readme_gives_another_model_the_same_core(spawn):
    save_model(random_lattice(1, 5, 5), "old.yett")
    save_model(random_lattice(2, 2, 3, steps=8), "NEW.yett")
    assert spawn("export lattice --model old.yett -o old --beat-bits 64").finish().status == 0
    command = re.search(r"(?m)^yett (export .*)", Path("old/README.md").read_text())[1]
    assert spawn(command).finish().status == 0
    assert Path("old/yett_lattice.v").read_text() == Path("NEW/yett_lattice.v").read_text()


@pytest.mark.parametrize("features", [14, 77])
def test_a_wide_core_refuses_a_model_with_an_order_of_its_own(yett, features):
    save_model(random_lattice(1, 2, features=features), "own.yett")
    assert "--beat-bits" in yett("export lattice --model own.yett -o core --parallelism 2").error


def test_a_columns_name_stays_text(yett):
    schema = Schema((Feature("<b>|[x](y)"), Feature("src_bytes")))
    save_model(replace(random_lattice(1, 2, features=2), schema=schema), "odd.yett")
    assert yett("export lattice --model odd.yett -o core").status == 0
    rows = Path("core/README.md").read_text().splitlines()[-2:]
    assert rows == ["| 0 | &#60;b&#62;&#124;&#91;x&#93;&#40;y&#41; |", "| 1 | src_bytes |"]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--lattices 2", 1, "holds 2"),
        ("--lattices 16 --parallelism 5", 2, "parallelism must divide"),
        ("--parallelism 0", 2, "parallelism must lie"),
        ("--lanes 2", 1, "only an unrolled core"),
        ("--beat-bits 48", 2, "--beat-bits"),
        ("--no-simplex", 2, "at least one interpolation"),
        ("--model rows.csv", 1, "not a Yett model"),
    ],
)
def test_a_core_that_cannot_be_is_refused_and_nothing_is_written(yett, options, status, cause):
    outcome = yett(f"export lattice -o core {options}")
    assert (outcome.status, cause in outcome.error) == (status, True)
    assert not Path("core").exists()


def test_an_export_replaces_an_earlier_one_and_nothing_else(yett):
    assert yett("export lattice -o core").status == yett("export lattice -o core").status == 0
    assert "the export of yett_lattice.v" in yett("export knn -o core").error
    Path("README.md").write_text("mine")
    assert "README.md is not from an export" in yett("export lattice -o .").error
    assert Path("README.md").read_text() == "mine"
    assert not Path("yett_lattice.v").exists()


@pytest.mark.parametrize(
    "options", ["", "--model mine.yett --units 9 --span 2 --beat-bits 64 --neighbours 4"]
)
def test_a_knn_export_passes_lint_and_its_testbench_checks_the_neighbours(yett, options):
    save_model(random_knn(1, references=9, features=4), "mine.yett")
    assert yett(f"export knn -o core {options}").status == 0
    assert_testbench_passes_and_can_fail("core", wrong_bit=64)


@pytest.mark.parametrize("options", ["", "--model mine.yett --forest-units 2 --beat-bits 128"])
def test_a_forest_export_passes_lint_and_its_testbench_checks_the_sums(yett, options):
    save_model(random_forest(1, 40, 20, features=20, forests=3, votes=True), "mine.yett")
    assert yett(f"export forest -o core {options}").status == 0
    assert_testbench_passes_and_can_fail("core", wrong_bit=64)


@pytest.mark.parametrize("options", ["--rows 4", "--model mine.yett --rows 2 --beat-bits 128"])
def test_a_neural_export_passes_lint_and_its_testbench_checks_the_outputs(yett, options):
    save_model(random_net(1, [("conv", 3), "pool", 5], (4, 3, 2)), "mine.yett")
    assert yett(f"export neural -o core {options}").status == 0
    assert_testbench_passes_and_can_fail("core", wrong_bit=64)


def test_each_half_of_a_hybrid_is_exported_with_its_engine(yett):
    save_model(random_hybrid(1, 5), "both.yett")
    for engine, features in ("neural", 41), ("lattice", 5):
        assert yett(f"export {engine} --model both.yett -o {engine}").status == 0
        assert len(json.loads(Path(engine, "schema.json").read_text())["features"]) == features


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (random_net(1), random_net(2, [3])),
        (random_knn(1), random_knn(2, 9, 2, 1, most_shift=0)),
        (random_forest(1), random_forest(2, 1, 2)),
    ],
    ids=["neural", "knn", "forest"],
)
def test_the_command_in_the_readme_of_another_engine_gives_the_same_core(yett, old, new):
    save_model(old, "old.yett")
    save_model(new, "NEW.yett")
    assert yett(f"export {old.engine} --model old.yett -o old").status == 0
    command = re.search(r"(?m)^yett (export .*)", Path("old/README.md").read_text())[1]
    assert yett(command).status == 0
    core = f"yett_{old.engine}.v"
    assert Path("old", core).read_text() == Path("NEW", core).read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model model.yett", "is a lattice model"),
        ("--references 20", "holds 20"),
        ("--references 2", "references and this device holds 2"),
        ("--units 300", "units must lie"),
        ("--lanes 2", "--lanes"),
    ],
)
def test_a_knn_core_that_cannot_be_is_refused(yett, options, cause):
    assert cause in yett(f"export knn -o core {options}").error


def test_the_testbench_waits_for_as_long_as_a_slow_net_needs(yett):
    save_model(random_net(0, [("conv", 32), ("conv", 32), 2], (12, 12, 1)), "slow.yett")
    assert yett("export neural --model slow.yett -o core --rows 2").status == 0
    patience = int(re.search(r"PATIENCE = (\d+)", Path("core/testbench.v").read_text())[1])
    layers = load_model("slow.yett").parameters.integer.layers
    assert patience > sum(layer.outputs * layer.window.fan_in for layer in layers) / 4 > 20_000


@pytest.mark.full
@pytest.mark.parametrize("engine", ["neural", "forest"])
def test_each_half_of_a_detector_exports_with_a_testbench_that_passes(yett, engine):
    save_model(with_classifier(randomly_traced(random_net(0), 1)), "guarded.yett")
    assert yett(f"export {engine} --model guarded.yett -o core").status == 0
    run = run_its_readme("core")
    assert (run.returncode, run.stderr, "PASS: 400 verdicts" in run.stdout) == (0, "", True)
