"""Signing in, and what is refused."""

import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from waitress.buffers import OverflowableBuffer

from foveal.engine.errors import FovealError
from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub
from foveal.hub.web.addresses import is_ours
from foveal.hub.web.app import make_app
from foveal.hub.web.server import serving_page
from foveal.hub.web.throttle import Throttle
from tests.support.commands import BIN, command
from tests.support.mosquitto import eventually, free_port, is_listening

PASSWORD = "correct hörse"


def guess(client, password, then="/", **headers):
    form = {"Content-Type": "application/x-www-form-urlencoded", **headers}
    return client(f"POST /sign-in?{urlencode({'then': then})}", urlencode({"password": password}), form)


def test_every_address_but_the_sign_in_needs_one(hub, stranger):
    closed = 0
    for rule in make_app(hub).url_map.iter_rules():
        if rule.rule != "/sign-in" and rule.endpoint != "static":
            for method in rule.methods:
                reply = stranger(
                    f"{method} {re.sub('<.*?>', '1', rule.rule)}", None, {"X-Requested-With": "x"}
                )
                assert reply.status == 401 or reply.headers["Location"].startswith("/sign-in"), rule
                closed += 1
    assert closed > 40


def test_a_link_signs_in_for_an_hour_and_a_session_lasts_a_month(admission, stranger, monkeypatch):
    link, now = admission.link(), time.time()
    assert stranger.follow(link[:-1]).status == 401
    welcome = stranger.follow(link)
    assert welcome.headers["Location"] == "/"
    assert {"HttpOnly", "SameSite=Lax"} <= set(welcome.headers["Set-Cookie"].split("; "))

    monkeypatch.setattr(time, "time", lambda: now + 3700)
    assert stranger.follow(link).status == 401
    assert stranger.after(welcome)("GET /").status == 200
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    assert stranger.after(welcome)("GET /").status == 302


def test_one_kind_of_secret_is_no_other_and_none_is_stored(hub, admission, stranger):
    token = admission.new_token("door")
    admission.set_password(PASSWORD)
    link = admission.link()
    key = link.partition("key=")[2]
    assert stranger.having(Authorization=f"Bearer {key}")("GET /api/v1/people").status == 401
    assert stranger.follow(f"?key={token}").status == 401
    stored = b"".join(path.read_bytes() for path in hub.folder.iterdir() if path.is_file())
    assert not any(secret.encode() in stored for secret in (key, token, PASSWORD))


def test_signing_out_ends_the_session_on_the_hub(owner):
    assert owner("POST /account/sign-out").status == 200
    assert owner("GET /api/v1/people").status == 401


def test_a_new_password_signs_the_others_out(admission, owner, stranger, script):
    link = admission.link()
    assert "8 to 1024" in owner("POST /account/password", {"password": "short"}).json["error"]
    assert guess(stranger, "").status == 401
    changed = owner("POST /account/password", {"password": PASSWORD})
    assert (owner("GET /").status, stranger.follow(link).status) == (302, 401)
    assert stranger.after(changed)("GET /").status == script("GET /api/v1/people").status == 200
    decomposed = PASSWORD.replace("ö", "o\u0308")
    assert stranger.after(guess(stranger, decomposed))("GET /").status == 200


def test_the_sign_in_leads_back_only_to_this_site(admission, stranger):
    admission.set_password(PASSWORD)
    assert stranger("GET /people?search=a").headers["Location"] == "/sign-in?then=%2Fpeople%3Fsearch%3Da"
    assert guess(stranger, PASSWORD, "/people?search=a").headers["Location"] == "/people?search=a"
    for elsewhere in ("//other.invalid", "/\\other.invalid", "https://other.invalid", "/a\r\nSet-Cookie: x"):
        assert guess(stranger, PASSWORD, elsewhere).headers["Location"] == "/"


def test_guesses_are_held_up_even_when_made_at_once(admission, stranger):
    admission.set_password(PASSWORD)
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(reply.status for reply in pool.map(lambda n: guess(stranger, f"no{n}"), range(12)))
    assert statuses == [401] * 5 + [429] * 7
    held = guess(stranger, PASSWORD, **{"X-Forwarded-For": "192.0.2.1"})
    assert held.status == 429 and 0 < int(held.headers["Retry-After"]) <= 300
    assert stranger.follow(admission.link()).status == 302


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_held_only_for_somebody_who_has_signed_in(
    stranger, owner, script, monkeypatch, chunked
):
    held, getfile = [], OverflowableBuffer.getfile
    monkeypatch.setattr(
        OverflowableBuffer, "getfile", lambda buffer: held.append(len(buffer)) or getfile(buffer)
    )
    body, form = b" " * 500_000 + b'{"op": "undo"}', {"Content-Type": "application/x-www-form-urlencoded"}

    def send(client, path="/api/v1/labels"):
        held.clear()
        return client(f"POST {path}", iter([body]) if chunked else body, form).status, held[0] > 50_000

    assert send(stranger) == send(stranger.having(Authorization="Bearer wrong")) == (401, False)
    assert send(stranger, "/sign-in") == (413, False)
    assert send(owner) == send(script) == (400, True)  # there is nothing to undo


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(script):
    assert script("POST /api/v1/pictures", None, {"Content-Length": str(64 * 2**20 + 1)}).status == 413


def test_the_limits_on_a_password_and_on_tokens(admission, owner):
    for length, status in ((7, 400), (1025, 400), (1024, 200)):
        assert owner("POST /account/password", {"password": "x" * length}).status == status
    with admission._db.transaction():
        for number in range(999):
            admission.grant("token", str(number))
    admission.new_token("last")
    with pytest.raises(FovealError, match="1000 tokens"):
        admission.new_token("one more")


def test_the_throttle_lets_up_and_also_counts_all_addresses_together():
    now = 0
    throttle = Throttle(lambda: now)
    assert [throttle.attempt("a") for _ in range(6)] == [0] * 5 + [300]
    now = 301
    assert sum(not throttle.attempt(str(address)) for address in range(500)) == 95
    now = 3601
    assert not throttle.attempt("a")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(admission, owner, stranger, headers):
    assert owner("POST /account/tokens", {"name": "theirs"}, headers).status == 403
    assert owner("GET /api/v1/people", None, headers).status == 403
    assert guess(stranger, PASSWORD, **headers).status == 403
    assert admission.tokens() == []


def test_a_cookie_alone_changes_nothing_but_a_link_from_elsewhere_opens_a_page(owner, stranger):
    bare = stranger.having(Cookie=owner.headers["Cookie"])
    assert bare("POST /api/v1/labels", {"op": "undo"}).status == 403
    assert bare("GET /", None, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status == 200


def test_a_foreign_host_is_refused_even_with_a_session(admission, owner):
    for host in ("other.invalid", "127.0.0.1.other.invalid", "192.0.2.1", "[", ""):
        assert owner("GET /", None, {"Host": host}).status == 400
        assert owner.having(Host=host).follow(admission.link()).status == 400
    assert owner("GET /", None, {"Host": "localhost:9"}).status == 200


def test_on_a_network_the_hub_answers_to_addresses_and_its_own_names(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "Attic")
    config = HubConfig(host="0.0.0.0", url="https://hub.example")
    ours = ["192.0.2.1:8470", "[2001:db8::1]:8470", "attic:8470", "ATTIC.local", "hub.example"]
    assert [host for host in [*ours, "attic.example", "example"] if is_ours(config, host)] == ours


def test_behind_https_the_cookie_is_secure(tmp_path, client):
    config = HubConfig(state=tmp_path, port=free_port(), url="https://hub.example")
    with Hub(config, online=False) as hub, serving_page(hub) as admission:
        proxy = client(f"http://127.0.0.1:{config.port}", {"Origin": "https://hub.example"})
        assert admission.link().startswith("https://hub.example/sign-in?key=")
        welcome = proxy.follow(admission.link())
        assert "; Secure" in welcome.headers["Set-Cookie"]
        assert proxy.after(welcome)("POST /account/tokens", {"name": "a"}).status == 200
        with (
            pytest.raises(FovealError, match=f"port {config.port}: Address already in use"),
            serving_page(hub),
        ):
            pass
    assert not is_listening(config.port)


def test_a_token_opens_the_api_alone_until_it_is_revoked(owner, script):
    assert script("GET /api/v1/people").json == []
    assert script("POST /account/password", {"password": PASSWORD}).status == 401
    assert owner("DELETE /account/tokens", {"name": "test"}).status == 200
    assert script("GET /api/v1/people").status == 401


def test_serve_prints_a_link_until_there_is_a_password(start, broker, tmp_path, client):
    port, state = free_port(), ("--state", tmp_path / "state")
    visitor, serving = client(f"http://127.0.0.1:{port}"), ("serve", "--broker", broker.url, "--port", port)
    first = start("foveal-hub", *serving, *state)
    link = first.until(lambda: re.search(r"http://127\.0\.0\.1:\S+", first.stdout))[0]
    assert visitor.after(visitor.follow(link))("GET /").status == 200
    assert visitor.follow(command("foveal-hub", "link", *state).stdout.strip()).status == 302
    token = command("foveal-hub", "token", "door", *state).stdout.strip()
    command("foveal-hub", "password", *state, input=PASSWORD + "\r\n")
    assert first.stop() == 0

    second = start("foveal-hub", *serving, *state)
    second.until(lambda: "http://" in second.stdout)
    assert "key=" not in second.stdout + second.stderr
    assert guess(visitor, PASSWORD).status == 303
    assert visitor.having(Authorization=f"Bearer {token}")("GET /api/v1/people").status == 200


def test_no_link_reaches_the_journal(broker, tmp_path):
    with (journal := tmp_path / "journal").open("w") as output:
        systemd = {**os.environ, "JOURNAL_STREAM": f"{journal.stat().st_dev}:{journal.stat().st_ino}"}
        arguments = ["serve", "--broker", broker.url, "--port", "0", "--state", tmp_path / "state"]
        with subprocess.Popen([BIN / "foveal-hub", *arguments], stdout=output, env=systemd) as hub:
            try:
                eventually(lambda: "foveal-hub link" in journal.read_text())
            finally:
                hub.terminate()
    assert "key=" not in journal.read_text()
