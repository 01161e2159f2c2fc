import zlib

from sklearn.tree import DecisionTreeClassifier

from yett_models.data import dataset_from_frame
from yett_models.data.synthetic import traffic


def test_a_seed_always_gives_the_same_traffic():
    # The shipped demo model was trained on this stream; a change here must regenerate it.
    assert zlib.crc32(repr(traffic(1000, 7).to_pydict()).encode()) == 372189485
    assert traffic(100, 7) == traffic(1000, 7).slice(0, 100)
    assert traffic(100, 7) != traffic(100, 8)


def test_attacks_can_be_learnt_but_overlap_benign_traffic():
    table = traffic(20_000, 1)
    dataset = dataset_from_frame(table.drop_columns("label"), table["label"])
    assert (len(dataset.schema), len(dataset.classes), dataset.benign) == (14, 6, ("benign",))

    def accuracy(depth):
        tree = DecisionTreeClassifier(max_depth=depth, random_state=0)
        tree.fit(dataset.values[::2], dataset.attack[::2])
        return tree.score(dataset.values[1::2], dataset.attack[1::2])

    assert accuracy(1) < 0.95 < accuracy(None) < 0.999
