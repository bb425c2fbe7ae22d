from io import BytesIO

import pytest

from retrieval.imaging import open_raster
from retrieval.partition.preparing import prepare


@pytest.fixture
def prepared(tmp_path_factory):
    def prepared(data, *options, rendering=None):
        with open_raster(BytesIO(data), rendering) as raster:
            return prepare(raster, tmp_path_factory.mktemp("scene"), *options)

    return prepared
