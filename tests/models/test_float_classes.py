import numpy as np

from yett import demo, load_model
from yett_models.data import dataset_from_frame
from yett_models.data.synthetic import traffic


def test_lattices_float_classes_tell_attacks_as_its_integers_do():
    model, table = load_model(demo.MODEL), traffic(500, seed=4)
    rows = dataset_from_frame(table.drop_columns("label"), table["label"], schema=model.schema)
    called = model.float_classes(rows.values)
    assert np.mean(called == rows.attack) > 0.95
    assert np.mean(called == model.judge(rows.records).class_index) > 0.99
