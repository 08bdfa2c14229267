import json

import cv2
import pytest

from foveal.engine.faces import ClassicFrontEnd
from tests.engine.faces.helpers import Remembering


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    cv2.setNumThreads(1)


@pytest.fixture(scope="session")
def neural(shared):
    return Remembering(shared / "models")


@pytest.fixture(scope="session")
def classic():
    return ClassicFrontEnd()


@pytest.fixture(params=["neural", "classic"])
def front_end(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def photos(shared):
    """Frontal photos of ten real people, as (image, box)."""
    folder = shared / "data/faces/poses"
    rows = map(json.loads, (folder / "enrol.jsonl").read_text().splitlines())
    return [(cv2.imread(str(folder / row["file"])), tuple(row["box"])) for row in rows]


@pytest.fixture(scope="session")
def heads(photos):
    """Their heads and shoulders, 120 by 150 pixels."""
    middles = [(image, (x + w / 2, y + h / 2)) for image, (x, y, w, h) in photos]
    return [cv2.resize(cv2.getRectSubPix(image, (180, 225), middle), (120, 150)) for image, middle in middles]
