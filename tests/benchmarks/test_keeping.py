from benchmarks.continual_learning_keeping import before_and_after
from yett_models.data import read_dataset


def test_learning_on_familiar_traffic_does_not_multiply_false_alarms(public_data):
    table = public_data / "unsw-nb15" / "UNSW_NB15_training-set.zip"
    scores = before_and_after(read_dataset([table], label="attack_cat", drop=["label"]))
    assert scores["false_positive_rate_after"] < 1.5 * scores["false_positive_rate_before"]
    assert scores["accuracy_after"] > scores["accuracy_before"] - 0.02
    assert scores["recall_after"] > scores["recall_before"] - 0.02
