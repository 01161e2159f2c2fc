"""Importing and training Keras nets, in one file since TensorFlow starts slowly."""

import json
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import yett as api
from tests.support.images import bars, save_idx
from tests.support.keras_stacks import random_stack, randomised
from yett_models.errors import DataError, ModelError
from yett_models.keras_loading import load_keras
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.neural.cnn_options import CnnOptions
from yett_models.neural.keras_net import KerasNet
from yett_models.schema import Feature, Schema

X, Y = bars(240)
SMALL = "--channels 4 --layers none --epochs 8 --batch 24 --learning-rate 0.03"

pytestmark = pytest.mark.filterwarnings("ignore:You are saving your model as an HDF5")


@pytest.fixture
def keras():
    return load_keras()


@pytest.fixture(params=["keras", "tf_keras"])
def either(request):
    return load_keras() if request.param == "keras" else load_tensorflow()[1]


@pytest.fixture
def images(workspace):
    save_idx("train-labels-idx1-ubyte.gz", Y)
    return save_idx("train-images-idx3-ubyte.gz", X)


def chain(keras, sizes, *layers):
    return randomised(keras.Sequential([keras.Input(sizes), *layers]), np.random.default_rng(0))


def assert_same_outputs(net, model):
    inputs = np.random.default_rng(0).normal(0, 2, (16, *net.sizes)).astype(np.float32)
    expected = np.asarray(model(inputs, training=False))
    values = inputs.reshape(16, -1).astype(float)
    schema, floating = Schema((Feature("x"),) * values.shape[1]), net.float_net(values)
    tolerance = 1e-4 * float(1 + np.abs(expected).max())
    assert floating.outputs(floating.inputs(schema, values)) == pytest.approx(
        expected, abs=tolerance
    )
    assert net.outputs(values) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 300), marks=pytest.mark.full)], ids=["few", "many"]
)
def test_the_float_net_gives_what_keras_gives_on_random_stacks(either, seeds):
    for seed in seeds:
        model = random_stack(either, seed)
        assert_same_outputs(KerasNet.of(model), model)


def test_random_stacks_keep_their_verdicts_in_integers(keras):
    for seed in range(6):
        imported = api.import_model(random_stack(keras, seed))
        assert imported.provenance["original"]["agreement"] > 0.97


@pytest.mark.parametrize("name", ["net.keras", "net.h5"])
def test_a_saved_net_gives_what_the_live_one_does(either, name, workspace):
    layers, scaler = either.layers, either.layers.Normalization()
    scaler.adapt(np.random.default_rng(0).normal(3, 2, (50, 6, 5, 2)))
    frozen = layers.BatchNormalization(trainable=False)
    block = [frozen, layers.Conv2D(3, 2, activation="relu"), layers.BatchNormalization()]
    nested = chain(
        *(either, (6, 5, 2), layers.RandomFlip(), scaler, layers.Conv2D(2, 3, name="conv2d_1")),
        *(either.Sequential(block), layers.Conv2D(2, 1), layers.Flatten()),
        *(layers.Normalization(axis=None, mean=1.0, variance=4.0), layers.Dense(3)),
    )
    for model in (nested, random_stack(either, 3)):
        model.save(name)
        assert_same_outputs(KerasNet.open(Path(name)), model)


def test_a_net_may_start_with_an_adapted_layer_and_use_a_layer_as_activation(either, workspace):
    layers, scaler = either.layers, either.layers.Normalization()
    rows = np.random.default_rng(0).normal(3, 2, (50, 5))
    scaler.adapt(rows)
    model = either.Sequential([scaler, layers.Dense(4, layers.ReLU()), layers.Dense(3)])
    model(rows)
    assert_same_outputs(KerasNet.of(model), model)
    for name in ("net.keras", "net.h5"):
        model.save(name)
        assert_same_outputs(KerasNet.open(Path(name)), model)


@pytest.mark.parametrize(
    "reach, rescaling, divide_by, warning",
    [
        (255, 1, None, "does not rescale it; if it was trained on scaled rows"),
        (1, 1, 255, "scaled down again"),
        (1, 1 / 255, None, "scaled down again"),
        *((255, 1, 255, ""), (255, 1 / 255, None, ""), (1, 1, None, "")),
    ],
)
def test_data_on_the_wrong_scale_draws_a_warning(
    keras, workspace, caplog, reach, rescaling, divide_by, warning
):
    np.save("rows.npy", np.random.default_rng(0).uniform(0, reach, (50, 4)))
    model = chain(keras, (4,), keras.layers.Rescaling(rescaling), keras.layers.Dense(2))
    api.import_model(model, data="rows.npy", divide_by=divide_by)
    assert warning in caplog.text and ("the data reaches" in caplog.text) == bool(warning)


@pytest.mark.parametrize(
    "options, attacks, line",
    [
        ("", [False, True], "classes, in order: benign, attack; benign: benign"),
        ("--benign 0", [False, True], "benign: benign"),
        ("--benign 1", [True, False], "classes, in order: 0, 1; benign: 1"),
        ("--classes anomaly,normal", [True, False], "benign: normal"),
        ("--classes ok,bad", [False, False], "benign: none, so nothing is an attack"),
    ],
)
def test_an_import_says_which_output_is_harmless(keras, yett, options, attacks, line):
    chain(keras, (4,), keras.layers.Dense(1, "sigmoid")).save("net.keras")
    assert line in yett(f"import net.keras -o m.yett {options}").out
    assert api.load_model("m.yett").parameters.attacks.tolist() == attacks


@pytest.mark.parametrize(
    "order, gamma, count",
    [
        ("norm relu pool valid", -1, 3),
        ("pool norm relu same", 1, 3),
        ("relu norm pool valid", 1, 3),
        ("relu pool norm valid", -1, 3),
        ("relu norm pool valid", -1, 4),
        ("pool norm relu valid", -1, 4),
        ("relu norm pool same", 1, 4),
        ("pad same", 1, 2),
    ],
)
def test_a_layer_is_added_only_where_folding_is_not_exact(keras, order, gamma, count):
    layers = keras.layers
    kinds = {"norm": layers.BatchNormalization(), "relu": layers.ReLU()}
    kinds |= {"pool": layers.MaxPooling2D(), "pad": layers.ZeroPadding2D()}
    kinds |= {padding: layers.Conv2D(2, 3, padding=padding) for padding in ("valid", "same")}
    middle = map(kinds.get, order.split())
    model = chain(keras, (8, 8, 1), layers.Conv2D(2, 3), *middle, layers.GlobalMaxPooling2D())
    if kinds["norm"].built:
        kinds["norm"].gamma.assign([0.7, gamma])
    net = KerasNet.of(model)
    assert len(net.layers) == count + 1
    assert_same_outputs(net, model)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda k: k.AveragePooling2D(2, name="it"), r"'it' \(AveragePooling2D\) is not supported"),
        (lambda k: k.Conv2D(2, 2, dilation_rate=2), r"dilation_rate=\[2, 2\]"),
        (lambda k: k.Conv2D(2, 2, groups=2), "groups=2"),
        (lambda k: k.MaxPooling2D(data_format="channels_first"), "channels_first"),
        (lambda k: k.ReLU(max_value=6), "max_value=6"),
        (lambda k: k.ReLU(negative_slope=0.1), "negative_slope=0.1"),
        (lambda k: k.Dense(2, activation="tanh"), "its activation is tanh"),
        (lambda k: k.Dense(2, activation=k.LeakyReLU()), "LeakyReLU"),
        (lambda k: k.Dense(2, activation=k.ReLU(6)), "its activation is custom ReLU"),
        (lambda k: k.Dense(2, activation="sigmoid"), "its output is 6x6x2"),
        (lambda k: type("Dense", (k.Dense,), {"__module__": "mine"})(2), "custom class"),
        (lambda k: k.Dense(2000), "65,535 activations, not 72,072"),
    ],
)
def test_what_the_core_cannot_do_is_refused_by_name(keras, make, message):
    layers = keras.layers
    model = keras.Sequential([keras.Input((6, 6, 2)), make(layers), layers.Flatten()])
    model.add(layers.Dense(2))
    with pytest.raises(ModelError, match=message):
        api.import_model(model)


def test_a_net_of_the_wrong_form_is_refused(keras):
    dense, start = keras.layers.Dense, keras.Input((4,))
    hidden, shared, broken = dense(4)(start), dense(4), chain(keras, (4,), dense(2, name="bad"))
    broken.layers[0].bias.assign([0, np.nan])
    for model, message in [
        (keras.Model(start, keras.layers.Add()([start, hidden])), r"\(Add\) is not supported"),
        (keras.Model(start, [dense(2)(hidden), dense(2)(hidden)]), "has branches"),
        (keras.Model(start, [hidden, dense(2)(hidden)]), "it has 2 outputs"),
        (keras.Model(start, shared(shared(start))), "a shared layer"),
        (keras.Model(start, keras.layers.Dropout(0.5)(hidden, training=True)), "training=True"),
        (chain(keras, (4,), dense(3, "softmax"), dense(2)), "softmax is not at the end"),
        (chain(keras, (4,), dense(1, "softmax")), "softmax of one output"),
        (chain(keras, (4,), dense(200)), "128 classes, not 200"),
        (chain(keras, (32, 32, 3), dense(2)), "3,072 values, and a record holds 1,024"),
        (keras.Sequential([dense(2)]), "no fixed shape"),
        (broken, "layer 'bad' has weights that are not finite"),
    ]:
        with pytest.raises(ModelError, match=message):
            api.import_model(model)


def test_nothing_in_a_file_is_run_or_followed(keras, yett):
    def mark(tensor):
        open("ran", "w").close()  # noqa: PTH123
        return tensor

    chain(keras, (4,), keras.layers.Lambda(mark), keras.layers.Dense(2)).save("code.keras")
    Path("ran").unlink()
    assert "(Lambda) is not supported" in yett("import code.keras -o m.yett").error
    assert not Path("ran").exists()

    plain = chain(keras, (4,), keras.layers.Dense(2, name="d"))
    for name in ("other.h5", "linked.h5", "plain.keras"):
        plain.save(name)
    with h5py.File("linked.h5", "r+") as file:
        del file["model_weights/d"]
        file["model_weights/d"] = h5py.ExternalLink("other.h5", "model_weights/d")
    assert "it lacks the weights" in yett("import linked.h5 -o m.yett").error

    with zipfile.ZipFile("plain.keras") as good, zipfile.ZipFile("odd.keras", "w") as odd:
        description = json.loads(good.read("config.json"))
        description["config"]["layers"][1]["config"]["units"] = 10**12
        odd.writestr("config.json", json.dumps(description))
        odd.writestr("model.weights.h5", good.read("model.weights.h5"))
    assert "its weights do not suit" in yett("import odd.keras -o m.yett").error
    assert not Path("m.yett").exists()


def test_an_imported_net_judges_images_as_the_original_does(keras, yett, images):
    layers = keras.layers
    model = chain(keras, (8, 6, 1), layers.Conv2D(3, 3), layers.Flatten(), layers.Dense(3))
    logits = np.asarray(model(X[..., None] / 255))
    model.layers[-1].bias.assign_sub(logits.mean(axis=0))
    model.add(layers.Softmax())
    model.save("net.keras")
    assert "give --divide-by 255" in yett(f"import net.keras -o m.yett --data {images}").err
    made = yett(
        f"import net.keras -o m.yett --data {images} --divide-by 255 --classes a,b,c --json"
    )
    assert made.json["original"]["agreement"] > 0.98 and not made.err
    expected = np.array(list("abc"))[np.asarray(model(X[..., None] / 255)).argmax(axis=1)]
    assert np.mean(api.CnnClassifier.load("m.yett").predict(X) == expected) > 0.98
    blind = api.import_model(model, divide_by=255, classes=list("abc"))
    assert np.mean(api.CnnClassifier.load(blind).predict(X) == expected) > 0.95

    np.save("turned.npy", X.transpose(0, 2, 1))
    for line in ("import net.keras -o n.yett --data", "detect m.yett --device reference"):
        assert "has images of 6x8, and" in yett(line, "turned.npy").error
    assert "must name each one once" in yett("import net.keras -o n.yett --classes a,b").error


@pytest.mark.parametrize("ending, cut", [("sigmoid", 0.5), (None, 0)])
def test_one_output_tells_attacks_in_a_table(keras, yett, ending, cut):
    rows = np.random.default_rng(0).normal(size=(300, 5)) * [1, 1, 10, 0.1, 1]
    layers = keras.layers
    model = chain(keras, (5,), layers.Dense(4, "relu"), layers.Dense(1, ending))
    model.layers[-1].bias.assign([-1.0])
    model.layers[-1].kernel.assign(np.ones((4, 1)) / 2)
    attack = np.asarray(model(rows))[:, 0] > cut
    lines = [
        f"{','.join(map(str, row))},{'dos' if a else 'normal'}"
        for row, a in zip(rows, attack, strict=True)
    ]
    Path("t.csv").write_text("\n".join(["a,b,c,d,e,kind", *lines]))
    imported = api.import_model(model, data=["t.csv"])
    found = api.detect(imported, "t.csv", device="reference").to_json()
    assert 30 < attack.sum() < 270
    assert found["accuracy"] > 0.98 and imported.provenance["original"]["agreement"] > 0.98
    for estimator in (api.MlpClassifier.load(imported), api.CnnClassifier.load(imported)):
        assert np.mean(estimator.predict(rows) == attack) > 0.98
        assert estimator.score(rows, np.where(attack, "dos", "normal")) > 0.98


def test_a_trained_net_learns_the_images_and_depends_only_on_its_seed(yett, images):
    made = yett(f"train cnn train-labels-idx1-ubyte.gz {images} -o m.yett --json {SMALL}")
    assert made.json["validation"]["class_accuracy"] > 0.9 and made.json["benign"] == []
    assert "read 240 images of 8x6" in made.err
    fresh, labels = bars(90, seed=1)
    np.savez("fresh.npz", x=fresh, y=labels)
    found = yett("detect m.yett fresh.npz --device reference --json").json
    assert found["class_accuracy"] > 0.9 and found["attacks"] is None

    loaded = api.CnnClassifier.load("m.yett")
    again = api.CnnClassifier(**loaded.get_params() | {"shape": (8, 6)}).fit(X.reshape(240, -1), Y)
    assert again.model_.fingerprint == loaded.model_.fingerprint
    assert np.array_equal(again.predict_proba(fresh).argmax(axis=1), again.predict(fresh))


@pytest.mark.parametrize(
    "line, message",
    [
        ("rows.csv", "needs images; if each row holds one's pixels"),
        ("{} --channels 1200", "65,535 activations, not 72,115; change --channels"),
        ("{} --channels 4 --layers 9000,9000", "16,777,216 weights"),
        ("{} --channels none", "number of convolutions"),
        ("{} --learning-rate 0", "learning rate"),
        ("{} --shape 6x8", "--shape needs images of 6x8"),
        ("{} --shape 48", "not an image's shape"),
        ("{} --drop pixel_r1c1", "cannot be dropped"),
    ],
)
def test_what_cannot_be_trained_is_refused_first(yett, images, line, message, monkeypatch):
    monkeypatch.setattr("yett_models.neural.cnn.fit_network", None)
    assert message in yett(f"train cnn {line.format(images)} -o m.yett").error


def test_kernels_and_pools_shrink_to_suit_a_thin_image():
    blocks = CnnOptions((4, 4, 4)).blocks((1, 5, 1), 2)
    assert blocks == [(4, (1, 3), (1, 2)), (4, (1, 3), (1, 2)), (4, (1, 1), (1, 1))]


def test_other_commands_take_images_or_say_why_not(yett, images):
    assert yett(f"train mlp {images} -o f.yett --steps 60").status == 0
    assert yett(f"detect f.yett {images} --device reference --json").json["class_accuracy"] > 0.9
    assert yett(f"data describe {images}").out.startswith("240 images of 8x6\n")
    assert "is an array" in yett(f"data split {images} --train a.csv --test b.csv").error
    np.savez("set.npz", x_test=X, y_test=Y)
    assert "one of the inputs" in yett("detect f.yett set.npz:test -o set.npz").error
    with pytest.raises(DataError, match="differ in shape"):
        api.CnnClassifier().fit([X[0], X[1, :4]], [0, 1])


@pytest.mark.full
def test_a_sweep_compares_nets(yett, images):
    swept = yett(f"sweep cnn {images} --folds 2 --jobs 1 --json {SMALL} --channels 2,4").json
    assert len(swept["table"]) == 2 and swept["best"]["accuracy"] > 0.9


@pytest.mark.full
def test_the_default_net_learns_fashion_mnist():
    from benchmarks import neural_fashion

    if not neural_fashion.FOLDER.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    model, test = neural_fashion.trained(), neural_fashion.test_set()
    accuracy = np.mean(model.judge(test.records).class_index == test.target)
    assert accuracy >= 0.9
    assert np.mean(model.float_classes(test.values) == test.target) - accuracy <= 0.005
