import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import lattice_originals as originals
from yett_models.data import read_records, values_from_frame
from yett_models.errors import DataError, ModelError
from yett_models.lattice import importing
from yett_models.lattice.importing import import_lattice
from yett_models.lattice.importing_parts import Curve, Score, Sigmoid
from yett_models.lattice.tensorflow import load_tensorflow

PAIRS = [["bytes", "rate"], ["delta", "protocol"], ["bytes", "protocol"]]


def layers():
    _, keras, tfl = load_tensorflow()
    return keras.layers, tfl.layers


def rtl_with_sigmoid():
    core, tfl = layers()

    def head(calibrated):
        groups = {"unconstrained": calibrated[:3], "increasing": calibrated[3:]}
        lattices = tfl.RTL(5, 3, interpolation="simplex")(groups)
        return core.Activation("sigmoid")(tfl.Linear(5)(lattices))

    return originals.hand_built(head, units=2)


def lattices_of_three_ranks():
    core, tfl = layers()
    return originals.hand_built(
        lambda c: core.Add()(
            [tfl.Lattice([2] * len(a), interpolation="simplex")(a) for a in (c[:1], c[1:3], c)]
        )
    )


def multi_unit_lattice():
    tf, _, _ = load_tensorflow()
    core, tfl = layers()

    def head(calibrated):
        units = tfl.Lattice([2, 2], units=2)(core.Reshape((2, 2))(tf.concat(calibrated, axis=1)))
        return tf.reduce_mean(units, axis=1, keepdims=True)

    return originals.hand_built(head)


def premade_inside_a_model():
    _, keras, _ = load_tensorflow()
    inner = originals.ensemble()
    return keras.Model(inner.inputs, keras.layers.Activation("sigmoid")(inner(inner.inputs)))


ORIGINALS = {
    "rtl": originals.ensemble,
    "rtl, simplex, shared": lambda: originals.ensemble(
        interpolation="simplex", separate_calibrators=False
    ),
    "explicit": lambda: originals.ensemble(PAIRS),
    "random, linear": lambda: originals.ensemble(
        "random", use_linear_combination=True, use_bias=True
    ),
    "output calibration": lambda: originals.ensemble(PAIRS, output_calibration=True),
    "learned keypoints": lambda: originals.ensemble(
        feature_settings={"pwl_calibration_input_keypoints_type": "learned_interior"}
    ),
    "single lattice": originals.single_lattice,
    "hand-built rtl": rtl_with_sigmoid,
    "three ranks": lattices_of_three_ranks,
    "multi-unit": multi_unit_lattice,
    "nested": premade_inside_a_model,
    "sequential": lambda: originals.sequential(layers()[1].Lattice([2] * 4)),
}


def verdicts_on(model, table):
    records = np.concatenate([chunk.records for chunk in read_records([table], model.schema)])
    return model.judge(records).attack


def assert_judges_alike(original, path):
    columns = originals.rows()
    expected = originals.predict(original, columns)
    threshold = float(np.median(expected))
    vocabularies = {"protocol": originals.PROTOCOLS}
    model = import_lattice(
        path, threshold=threshold, features=originals.NAMES, vocabularies=vocabularies
    )
    table = originals.write_table(columns, path.with_name("rows.csv"))
    assert np.mean(verdicts_on(model, table) == (expected >= threshold)) >= 0.99

    words = [[*originals.PROTOCOLS, None][int(index)] for index in columns["protocol"]]
    values = values_from_frame(columns | {"protocol": words}, model.schema)
    floating = model.parameters.floating
    called = floating.scores(model.schema, values) >= floating.threshold
    clear = np.abs(expected - threshold) > 1e-5
    np.testing.assert_array_equal(called[clear], expected[clear] >= threshold)


@pytest.mark.parametrize("name", ORIGINALS)
def test_imported_model_judges_as_the_original_does(name, tmp_path):
    original = ORIGINALS[name]()
    assert_judges_alike(original, originals.save(original, tmp_path / "model.keras"))


@pytest.mark.parametrize("file", ["model.h5", "saved_model"])
@pytest.mark.parametrize("name", ["rtl", "explicit", "hand-built rtl", "sequential"])
def test_older_formats_import_too(name, file, tmp_path):
    original = ORIGINALS[name]()
    assert_judges_alike(original, originals.save(original, tmp_path / file))


def test_format_is_told_by_content_and_not_by_name(tmp_path):
    original = originals.ensemble(PAIRS)
    path = originals.save(original, tmp_path / "model.h5").rename(tmp_path / "model.keras")
    assert_judges_alike(original, path)


@pytest.fixture(scope="module")
def premade(tmp_path_factory):
    original = originals.ensemble(PAIRS)
    return original, originals.save(original, tmp_path_factory.mktemp("premade") / "model.keras")


def test_premade_model_brings_its_names_and_vocabulary_and_its_scores(premade):
    original, path = premade
    model = import_lattice(path)
    assert model.schema.names == originals.NAMES
    row = {"bytes": [None, 7.0], "rate": [0.5] * 2, "delta": [1.0] * 2, "protocol": ["udp", "gre"]}
    given = row | {"bytes": [-1, 7], "protocol": [1, 3]}
    scores = model.judge(model.schema.encode(values_from_frame(row, model.schema))).score
    margins = originals.predict(original, given) - model.provenance["output_threshold"]
    np.testing.assert_allclose(model.parameters.margin(scores), margins, atol=0.02)


def test_agreement_is_measured_on_the_rows_given(premade, tmp_path):
    original, path = premade
    columns = originals.rows(3000, seed=4)
    table = originals.write_table(columns, tmp_path / "rows.csv")
    model = import_lattice(path, data=[table], threshold=0.1)
    agreement = np.mean(verdicts_on(model, table) == (originals.predict(original, columns) >= 0.1))
    assert agreement >= 0.995
    assert model.provenance["original"]["rows"] == 3000
    assert model.provenance["original"]["agreement"] == agreement


def test_unnamed_inputs_take_the_columns_of_the_data_or_go_by_position(tmp_path, caplog):
    path = originals.save(ORIGINALS["sequential"](), tmp_path / "model.keras")
    indices = originals.write_table(originals.rows(), tmp_path / "indices.csv", vocabulary=False)
    assert import_lattice(path, data=[indices]).schema.names == originals.NAMES
    assert import_lattice(path).schema.names == [f"column_{n}" for n in (1, 2, 3, 4)]
    assert "no names" in caplog.text
    with pytest.raises(DataError, match="--vocabulary protocol="):
        import_lattice(path, data=[originals.write_table(originals.rows(), tmp_path / "text.csv")])
    with pytest.raises(ModelError, match="4 inputs"):
        import_lattice(path, features=["one", "two"])


@pytest.mark.parametrize(
    ("bounds", "loss", "threshold"),
    [((None, None), None, 0), ((0.0, 1.0), None, 0.5), ((0.0, 1.0), "logits", 0)],
)
def test_default_threshold_suits_the_output(bounds, loss, threshold, tmp_path):
    _, keras, _ = load_tensorflow()
    original = originals.ensemble(PAIRS, output_min=bounds[0], output_max=bounds[1])
    if loss:
        original.compile(loss=keras.losses.BinaryCrossentropy(from_logits=True))
    model = import_lattice(originals.save(original, tmp_path / "model.keras"))
    assert model.provenance["output_threshold"] == threshold


def test_sigmoid_output_is_cut_at_a_half_and_cannot_be_cut_beyond_one(tmp_path):
    path = originals.save(rtl_with_sigmoid(), tmp_path / "model.keras")
    assert import_lattice(path).provenance["output_threshold"] == 0.5
    with pytest.raises(ModelError, match="never crosses"):
        import_lattice(path, threshold=2)


def ending_in(*make):
    return lambda: originals.sequential(*(layer(*layers()) for layer in make))


def full_lattice(_, tfl):
    return tfl.Lattice([2] * 4)


REFUSED = {
    r"'head' \(Dense\)": ending_in(full_lattice, lambda core, _: core.Dense(1, name="head")),
    r"'bend' \(Activation\)": ending_in(
        full_lattice, lambda core, _: core.Activation("relu", name="bend")
    ),
    "'fine' .*lattice size 3": ending_in(lambda _, tfl: tfl.Lattice([2, 3, 2, 2], name="fine")),
    "'wide' .*rank 7": ending_in(lambda _, tfl: tfl.RTL(1, 7, name="wide")),
    "'tfl_rtl_0' .*Kronecker": lambda: originals.ensemble(parameterization="kronecker_factored"),
    "'deep' .*another lattice": ending_in(
        lambda _, tfl: tfl.RTL(2, 2), lambda _, tfl: tfl.Lattice([2, 2], name="deep")
    ),
    "'wiggle' .*monotonic": ending_in(
        full_lattice, lambda _, tfl: tfl.PWLCalibration(np.linspace(-2, 2, 9), name="wiggle")
    ),
    "'open' .*clip_inputs": lambda: originals.hand_built(
        layers()[1].Lattice([2] * 4, clip_inputs=False, name="open")
    ),
    "'mix' .*outputs of lattices": ending_in(lambda _, tfl: tfl.Linear(4, name="mix")),
    "3 outputs": ending_in(lambda _, tfl: tfl.RTL(3, 2)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_unsupported_model_is_refused_with_the_name_of_the_layer(message, tmp_path):
    path = originals.save(REFUSED[message](), tmp_path / "model.h5")
    with pytest.raises(ModelError, match=message):
        import_lattice(path)


@pytest.mark.parametrize("file", ["model.keras", "model.h5", "saved_model"])
def test_code_in_a_lambda_layer_is_not_run(file, tmp_path):
    def note(x, path):
        open(path, "w").close()  # noqa: PTH123
        return x

    witness = tmp_path / "ran"
    core, tfl = layers()
    hook = core.Lambda(note, arguments={"path": str(witness)}, name="hook")
    path = originals.save(originals.sequential(tfl.Lattice([2] * 4), hook), tmp_path / file)
    witness.unlink()
    with pytest.raises(ModelError, match=r"'hook' \(Lambda\)"):
        import_lattice(path)
    assert not witness.exists()


def test_module_that_the_file_names_is_not_imported(premade, tmp_path, monkeypatch):
    (tmp_path / "bystander.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "model.keras"
    with zipfile.ZipFile(premade[1]) as source, zipfile.ZipFile(path, "w") as copy:
        config = json.loads(source.read("config.json")) | {"module": "bystander"}
        copy.writestr("config.json", json.dumps(config))
        copy.writestr("model.weights.h5", source.read("model.weights.h5"))
    assert_judges_alike(premade[0], path)


def test_conversion_that_differs_from_the_original_is_refused(premade, monkeypatch):
    trace = importing.trace
    monkeypatch.setattr(importing, "trace", lambda model: Score(trace(model).terms[1:]))
    with pytest.raises(ModelError, match="differs from the original"):
        import_lattice(premade[1])


@pytest.mark.parametrize("keep", [0, 4, 2000, None])
def test_cut_or_absent_file_is_refused(keep, premade, tmp_path):
    path = tmp_path / "model.keras"
    if keep is not None:
        path.write_bytes(premade[1].read_bytes()[:keep])
    with pytest.raises(ModelError, match=r"model\.keras: (it is not a Keras model|No such file)"):
        import_lattice(path)


HEIGHTS = st.lists(st.integers(-30, 30).map(lambda n: n / 10), min_size=2, max_size=8)


@given(HEIGHTS)
def test_clipped_curve_equals_the_clipped_outputs_everywhere(heights):
    curve = Curve(0, np.arange(len(heights), dtype=float), np.array(heights))
    inputs = np.linspace(-1, len(heights), 301)
    np.testing.assert_allclose(curve.clipped()(inputs), curve(inputs).clip(0, 1), atol=1e-9)


@given(HEIGHTS, st.integers(-99, 199))
def test_threshold_folded_through_the_output_stages_gives_the_same_verdicts(heights, percent):
    calibration = Curve(0, np.linspace(0, 1, len(heights)), np.sort(heights))
    score, threshold = Score((), 0.25, (calibration, Sigmoid())), (percent + 0.123) / 100
    sums = np.linspace(-1, 2, 301)
    called = sums >= score.sum_for(threshold)
    np.testing.assert_array_equal(called, score.output(sums) >= threshold)
