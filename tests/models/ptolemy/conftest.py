import pyarrow.csv
import pytest

from yett_models.data import read_dataset
from yett_models.data.synthetic import traffic
from yett_models.neural.mlp import train_mlp
from yett_models.neural.mlp_options import MlpOptions


@pytest.fixture(scope="package")
def flows(tmp_path_factory):
    path = tmp_path_factory.mktemp("flows") / "rows.csv"
    pyarrow.csv.write_csv(traffic(5000, seed=3), path)
    return read_dataset([path])


@pytest.fixture(scope="package")
def net(flows):
    return train_mlp(flows, MlpOptions((24, 12), steps=600))
