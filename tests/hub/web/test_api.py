"""The JSON API and the pages, as a script meets them."""

import html
import io
import re
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from foveal.device.sources.demo import portrait
from foveal.engine.faces.rules import EVIDENCE
from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub
from foveal.hub.web.api import ROUTES
from foveal.hub.web.server import serving_page
from foveal.hub.web.wording import RULES
from tests.support.commands import command, json_lines
from tests.support.hub_data import fill, teach

NAMES = ["<script>alert(1)</script>", 'O\'Neil "Jr" {name} {{7*7}} a/b+#?', "نور الهدى"]


def upload(client, path, picture, **fields):
    data = picture if isinstance(picture, bytes) else cv2.imencode(".png", picture)[1].tobytes()
    boundary, body = encode_multipart({**fields, "file": FileStorage(io.BytesIO(data), "фото.PNG")})
    return client(f"POST /api/v1{path}", body, {"Content-Type": f"multipart/form-data; boundary={boundary}"})


def test_the_manual_lists_every_route():
    manual = (Path(__file__).parents[3] / "docs/page.md").read_text()
    listed = set(re.findall(r"`((?:GET|POST|DELETE) /[^`?]*)`", re.sub(r"/[A-Z]+\b", "/X", manual)))
    assert listed == {f"{route.method} {re.sub('<.*?>', 'X', route.path)}" for route in ROUTES}


def test_each_kind_of_evidence_has_words():
    assert set(EVIDENCE) <= set(RULES)


def test_a_group_is_named_without_its_stray_and_one_undo_takes_that_back(hub, script):
    fill(hub, ["Bo"], cameras=2, sightings=20)
    [group] = script("GET /api/v1/inbox").json
    stray, *rest = group["faces"]
    named = script(f"POST /api/v1/inbox/{group['id']}", {"name": "Ada", "faces": rest, "leave_out": [stray]})
    assert [(row["name"], row["faces"]) for row in script("GET /api/v1/people").json] == [
        ("Ada", len(rest)),
        ("Bo", 5),
    ]
    assert [row["faces"] for row in script("GET /api/v1/inbox").json] == [[stray]]
    assert script("POST /api/v1/labels", {"op": "undo", **named.json}).status == 200
    assert script("GET /api/v1/names").json == ["Bo"]
    assert sum(row["size"] for row in script("GET /api/v1/inbox").json) == group["size"]


def test_the_api_gives_what_the_command_line_prints(tmp_path, client):
    with Hub(HubConfig(state=tmp_path, port=0), online=False) as hub, serving_page(hub) as admission:
        fill(hub, NAMES, cameras=2, sightings=40)
        script = client(admission.url, {"Authorization": f"Bearer {admission.new_token('test')}"})
        answers = {name: script(f"GET /api/v1/{name}").json for name in ("people", "inbox")}
    for name, answer in answers.items():
        assert json_lines(command("foveal-hub", name, "--json", "--state", tmp_path).stdout) == answer != []


def test_photos_are_enrolled_or_refused_with_the_cause(script):
    assert "label" in upload(script, "/photos", portrait(0), name="Ada").json
    pair = np.hstack([portrait(1), portrait(2)])
    boxes = upload(script, "/photos", pair, name="Bo").json["boxes"]
    assert len(boxes) == 2
    assert upload(script, "/photos", pair, name="Bo", box=", ".join(map(str, boxes[0]))).status == 200
    assert re.search("фото.PNG: no face", upload(script, "/photos", pair * 0, name="Cy").json["error"])
    assert "фото.PNG" in upload(script, "/pictures", b"not a picture").json["error"]
    assert script("GET /api/v1/names").json == ["Ada", "Bo"]


@pytest.mark.parametrize("path", ["/photos?name=Ada", "/pictures"])
def test_a_picture_of_too_many_pixels_is_refused_by_its_header(script, path):
    huge = bytearray(cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1])
    size = huge.index(b"\xff\xc0") + 5
    huge[size : size + 4] = (60_000).to_bytes(2) * 2
    assert "limit" in upload(script, path, bytes(huge)).json["error"]


def test_a_crop_is_never_cached_and_goes_when_its_person_is_forgotten(hub, script):
    fill(hub, ["Ada"], cameras=1, sightings=20)
    address = f"GET /api/v1/faces/{script('GET /api/v1/people').json[0]['face']}.jpg"
    crop = script(address)
    assert (crop.headers["Content-Type"], crop.headers["Cache-Control"]) == ("image/jpeg", "no-store")
    script("POST /api/v1/labels", {"op": "forget", "name": "ada"})
    assert script(address).status == 404


@pytest.mark.parametrize(
    ("call", "body", "status", "cause"),
    [
        ("GET /people?most=many", None, 400, "most"),
        ("GET /people?mots=1", None, 400, "mots"),
        ("GET /people/nobody", None, 404, "no such person"),
        ("GET /nothing", None, 404, "nothing at this address"),
        ("PUT /people", None, 405, "not allowed"),
        ("POST /labels", b"{", 400, "not a JSON object"),
        ("POST /labels", b"[]", 400, "not a JSON object"),
        ("POST /labels", b'{"name": "\xff"}', 400, "not a JSON object"),
        ("POST /labels", b'{"name":' + b"[" * 100_000, 400, "not a JSON object"),
        ("POST /labels", b" " * (2**20 + 1), 413, "limit"),
        ("POST /labels", b"{}".ljust(2**20), 400, '"id"'),
        ("POST /cameras/door/snapshot", {"seconds": 60.1}, 400, "seconds"),
        ("GET /events?camera=dor", None, 404, "no camera 'dor'"),
        ("GET /events?type=faces", None, 400, "The types are"),
        ("POST /labels", {"name": "Ada"}, 400, '"id"'),
        ("POST /examples", {"concept": "a"}, 400, "picture"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_why(script, call, body, status, cause):
    reply = script(call.replace(" ", " /api/v1"), body)
    assert reply.status == status and cause in reply.json["error"]


def test_no_value_of_any_argument_is_an_internal_error(hub, script):
    fill(hub, ["Ada"], cameras=2, sightings=20)
    real = [
        hub.people.find("Ada"),
        hub.inbox.groups()[0]["id"],
        "camera-0000",
        "Ada",
        hub.people.list()[0]["face"],
        "1",
    ]
    odd = ["", "\0", "a" * 5000, "nan", -1, 2**63, 10**30, 1e308, None, True, [], [[]], {}]
    values = st.sampled_from(real + odd) | st.text(max_size=4)
    keys = "start most search before type camera op id name to label faces leave_out concept picture seconds"

    @settings(max_examples=400)
    @given(
        st.sampled_from(ROUTES), values, st.dictionaries(st.sampled_from(keys.split()), values, max_size=2)
    )
    def ask(route, in_path, body):
        path = re.sub("<.*?>", quote(str(in_path), safe=""), route.path)
        assert script(f"{route.method} /api/v1{path}", body).status < 500

    ask()


def test_every_page_that_is_linked_opens_and_shows_names_as_text(hub, owner):
    picture = teach(hub, pictures=2)
    fill(hub, NAMES, cameras=22, sightings=660)
    hub.rollouts.start()
    pages, waiting = {}, ["/", f"/cameras/camera-0000?picture={picture}"]
    while waiting:
        path = waiting.pop()
        kind = re.sub(r"=[^&]*|camera-\d+", "", path)  # one of each kind is enough
        if kind not in pages:
            reply = owner(f"GET {path}")
            assert reply.status == 200, path
            pages[kind] = reply.text
            for link in map(html.unescape, re.findall(r'<a [^>]*href="([/?][^"]*)"', reply.text)):
                waiting.append(path.partition("?")[0] + link if link.startswith("?") else link)
    assert {"/people", "/concept?name", "/cameras?start", "/rollouts/1", "/account"} <= pages.keys()
    assert all(name in html.unescape(pages["/people"]) for name in NAMES)
    assert not any(re.search('<script>|"Jr"', page) for page in pages.values())


@pytest.mark.parametrize(
    "query", ["start=-5", "start=x", f"start={10**30}", f"before={10**30}", "picture=%00"]
)
def test_a_mistyped_address_is_no_internal_error(hub, owner, query):
    fill(hub, ["Ada"], cameras=1, sightings=20)
    for path in ("/", "/people", f"/people/{hub.people.find('Ada')}", "/concepts", "/cameras/camera-0000"):
        assert owner(f"GET {path}?{query}").status == 200
    assert owner(f"GET /concept?name=new&{query}").status == 200
