import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if not os.environ.get("PAC_CORE_DATA"):
        for item in items:
            if item.get_closest_marker("real_data"):
                item.add_marker(pytest.mark.skip(reason="PAC_CORE_DATA is not set"))


@pytest.fixture(scope="session")
def data_folder():
    return Path(os.environ["PAC_CORE_DATA"]).resolve()
