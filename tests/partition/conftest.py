from io import BytesIO

import pytest

from retrieval.imaging import open_raster
from retrieval.partition.preparing import prepare
from tests.rasters import geotiff, landscape


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    def prepared(data, *options, rendering=None):
        with open_raster(BytesIO(data), rendering) as raster:
            return prepare(raster, tmp_path_factory.mktemp("scene"), *options)

    return prepared


@pytest.fixture(scope="session")
def scene(prepared):
    return prepared(geotiff(landscape()))
