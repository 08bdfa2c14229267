"""Backing a hub up, and restoring it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub


@pytest.fixture
def opened(tmp_path):
    return lambda state="hub": Hub(HubConfig(state=tmp_path / state), online=False)


@pytest.fixture
def secrets(run, opened):
    """Backs up a hub that has a camera, a password, a token and a session."""
    run("setup", "--address", "localhost")
    run("join", "porch")
    Path("hub/access/extra/own.conf").write_text("log_type error\n")
    with opened() as hub:
        hub.admission.set_password("the old one")
        made = {"token": hub.admission.new_token("doorbell"), "session": hub.admission.grant("session")}
    run("backup", "saved")
    return made


def test_no_file_is_written_over_unasked(run, secrets):
    Path("thesis").write_text("years of work")
    for name in ("thesis", "saved"):
        before = Path(name).read_bytes()
        assert "exists" in run("backup", name, ok=False).output
        assert Path(name).read_bytes() == before
    run("backup", "saved", "--replace")
    assert Path("saved").read_bytes() != before


def test_restoring_over_the_same_hub_brings_no_credential_back(run, opened, secrets):
    run("revoke", "porch")
    with opened() as hub:
        hub.admission.revoke_token("doorbell")
        hub.admission.set_password("the new one")
        later = hub.admission.new_token("later")
    assert "work again" not in run("restore", "saved", "--replace").output
    assert "porch" not in run("clients").output
    with opened() as hub:
        assert not any(hub.admission.admits(*secret) for secret in secrets.items())
        assert hub.admission.admits("token", later) and hub.admission.is_password("the new one")


def test_restoring_elsewhere_signs_browsers_out_and_names_what_works_again(run, opened, secrets):
    said = run("restore", "saved", state="new").stderr
    assert all(words in said for words in ("clients porch:", "tokens doorbell:", "password"))
    with opened("new") as hub:
        assert [kind for kind, secret in secrets.items() if hub.admission.admits(kind, secret)] == ["token"]
    files = [{path.relative_to(state) for path in Path(state).rglob("*")} for state in ("hub", "new")]
    assert files[0] == files[1]


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (20_000, "not a whole back-up"),
        (0, "not a whole back-up"),
        ("DROP TABLE backup", "not a whole back-up"),
        ("INSERT INTO backup_files VALUES ('access/../../../outside', x'00')", "not a whole back-up"),
        ("UPDATE backup SET version = 2", "from a newer Foveal"),
    ],
)
def test_a_bad_back_up_changes_nothing(run, secrets, harm, cause):
    if isinstance(harm, int):
        Path("saved").write_bytes(Path("saved").read_bytes()[:harm])
    else:
        with closing(sqlite3.connect("saved")) as saved:
            saved.executescript(harm)
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert cause in run("restore", "saved", "--replace", ok=False).output
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
