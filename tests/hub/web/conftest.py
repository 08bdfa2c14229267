"""A hub's page served on loopback, a plain client for it, and Chromium."""

import http.client
import json
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub
from foveal.hub.web.server import serving_page


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()


class Client:
    """Sends `headers` with every request, follows no redirect, and keeps no cookie."""

    def __init__(self, url, headers=None):
        self.url, self.headers = url, headers or {}

    def __call__(self, call, body=None, headers=None):
        method, _, path = call.partition(" ")
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        body = json.dumps(body).encode() if isinstance(body, dict | list) else body
        connection.request(method, path, body, self.headers | (headers or {}))
        with connection.getresponse() as response:
            reply = Reply(response.status, response.headers, response.read())
        connection.close()
        assert reply.status != 500, call
        return reply

    def having(self, **headers):
        return Client(self.url, self.headers | {key.replace("_", "-"): it for key, it in headers.items()})

    def after(self, reply):
        """As the page's scripts call, with the session that `reply` began."""
        return self.having(Cookie=reply.headers["Set-Cookie"].partition(";")[0], X_Requested_With="test")

    def follow(self, link):
        return self(f"GET /sign-in?{urlsplit(link).query}")


@pytest.fixture
def hub(tmp_path):
    """It has no broker."""
    with Hub(HubConfig(state=tmp_path / "hub", port=0, front_end="classic"), online=False) as hub:
        yield hub


@pytest.fixture
def admission(hub):
    with serving_page(hub) as admission:
        yield admission


@pytest.fixture
def client():
    return Client


@pytest.fixture
def stranger(admission):
    return Client(admission.url)


@pytest.fixture
def owner(admission, stranger):
    return stranger.after(stranger.follow(admission.link()))


@pytest.fixture
def script(admission, stranger):
    return stranger.having(Authorization=f"Bearer {admission.new_token('test')}")


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def tab(browser):
    """Fails the test on a script's error, a breach of the content policy, or a request to another host."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda it: urlsplit(it.url).hostname != "127.0.0.1" and faults.append(it.url))
        yield page
    assert not faults
