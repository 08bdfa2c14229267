"""The page in Chromium."""

import re
from urllib.parse import urlencode

import cv2
import numpy as np
import psutil
from playwright.sync_api import expect

from foveal.device.sources.demo import Scene, portrait
from tests.support.hub_data import fill
from tests.support.mosquitto import Listener, eventually

AWKWARD = "<b>Zoë</b> O'Neil {name} $& /+#"


def link_from(running):
    return running.until(lambda: re.search(r"http://127\.0\.0\.1:\S+", running.stdout))[0]


def go(tab, act):
    """Does what leads to another page, and waits until that page's scripts have run."""
    with tab.expect_event("load"):
        act()


def test_label_once_teach_once_and_every_camera_knows(start, broker, tab, tmp_path):
    def camera(name, source):
        return start("foveal", "run", source, "--camera", name, "--broker", broker.url, "--fps", 5)

    (config := tmp_path / "hub.toml").write_text('state = "hub"\nport = 0\ntrial = 0.5\n')
    hub, door = (
        start("foveal-hub", "serve", "--broker", broker.url, "--config", config),
        camera("door", "demo"),
    )
    heard = Listener(broker.port, "foveal/+/events")
    tab.goto(link_from(hub))
    visitor = tab.get_by_role("article").first
    expect(visitor).to_contain_text("at door")
    visitor.get_by_label("Name").fill("Ada")
    visitor.get_by_label("Name").press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("Named Ada.")

    yard = camera("yard", "demo:2")
    yard.until(lambda: any(event.get("name") == "Ada" for event in heard.json("foveal/yard/events")))
    tab.goto(tab.url + "cameras/yard?type=face")
    expect(tab.get_by_role("link", name="Ada").first).to_be_visible()
    tab.get_by_label("Repeat").check()
    expect(tab.locator("#picture .face.known")).to_contain_text("Ada")

    go(tab, tab.get_by_role("link", name="Concepts").click)
    tab.get_by_label("A new concept's name").fill("Warm part")
    go(tab, tab.get_by_role("button", name="Teach").click)
    for number, name in enumerate(("door", "yard"), 1):
        tab.get_by_label("Camera", exact=True).select_option(name)
        tab.get_by_role("button", name="Snapshot").click()
        expect(tab.get_by_role("figure")).to_have_count(number)
    shapes = tab.get_by_role("figure").get_by_role("button", name=re.compile(": "))
    labels = [shape.get_attribute("aria-label") for shape in shapes.all()]
    wanted = next(colour for label in labels if (colour := label.split()[0]) in ("red", "blue", "green"))
    for shape, label in zip(shapes.all(), labels, strict=True):
        answer, clicks = ("yes", 1) if label.startswith(wanted) else ("no", 2)
        for _ in range(clicks):  # the pointer would aim at its box's middle, which may be on its very edge
            shape.dispatch_event("click")
        expect(shape).to_have_attribute("aria-label", re.compile(f": {answer}$"))
    tab.get_by_role("button", name="Learn").click()
    expect(tab.locator("#rule pre")).to_contain_text("'Warm part'(A) :-")
    expect(tab.locator("#words")).not_to_be_empty()

    go(tab, tab.get_by_role("button", name="Roll out").click)
    expect(tab.locator("#progress")).to_contain_text("2 of 2 cameras")
    door.until(lambda: any("Warm part" in it.get("concepts", ()) for it in heard.json("foveal/door/events")))
    tab.get_by_role("button", name="Roll back").click()
    tab.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    expect(tab.get_by_role("main")).to_contain_text("Rolled back")
    heard.close()


def test_the_demo_recognises_somebody_in_two_actions_and_leaves_nothing(start, tab, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("FOVEAL_MODELS", str(tmp_path))  # none there, as on a new install
    demo = start("foveal-hub", "demo", "--port", 0)
    tab.goto(link_from(demo))
    expect(tab.get_by_label("Name").first).to_be_focused()
    tab.keyboard.type("Ada")
    tab.keyboard.press("Enter")
    expect(tab.get_by_label("Recognised lately")).to_contain_text("Ada")
    tab.get_by_label("Recognised lately").get_by_role("link").click()
    for camera in ("front-door", "workshop"):
        expect(tab.locator("#sightings")).to_contain_text(re.compile(rf"{camera}\s+[^,]+, \d+% sure"))

    children = psutil.Process(demo.process.pid).children(recursive=True)
    assert len(children) >= 2 and list(scratch.iterdir())
    demo.process.send_signal(2)
    assert demo.process.wait(60) == 0
    eventually(lambda: not any(it.is_running() and it.status() != "zombie" for it in children))
    assert not list(scratch.iterdir())
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")


def test_the_inbox_from_the_keyboard(hub, admission, tab):
    fill(hub, ["Ada"], cameras=2, sightings=100)
    groups = hub.inbox.groups()
    cards = [tab.locator(f"#group-{group['id']}") for group in groups]
    tab.goto(admission.link())
    tab.keyboard.press("j")
    expect(cards[0]).to_be_focused()
    for key in ("Tab", "Space"):
        tab.keyboard.press(key)
    cards[0].get_by_label("Name").focus()
    tab.keyboard.type(AWKWARD[:5])
    with tab.expect_response(tab.url):  # a refresh must not disturb what is half done
        pass
    tab.keyboard.type(AWKWARD[5:] + "\n")
    expect(tab.get_by_role("status")).to_contain_text(f"Named {AWKWARD}.")
    assert hub.people.get(hub.people.find(AWKWARD))["faces"] == len(groups[0]["faces"]) - 1
    assert [groups[0]["faces"][0]] in [group["faces"] for group in hub.inbox.groups()]

    expect(cards[1].get_by_label("Name")).to_be_focused()
    for key, gone in (("Escape", False), ("x", True), ("u", False)):
        tab.keyboard.press(key)
        expect(cards[1]).to_have_count(0 if gone else 1)
    tab.keyboard.press("u")
    expect(cards[0]).to_be_visible()
    assert hub.people.names() == ["Ada"]

    tab.get_by_role("article", name="Is this Ada?").press("y")
    expect(tab.get_by_role("status")).to_contain_text("Named Ada.")


def test_a_person_is_added_corrected_renamed_merged_and_forgotten(hub, admission, tab, tmp_path):
    def submit(opener, **fields):
        tab.get_by_role("button", name=opener).first.click()
        for label, value in fields.items():
            tab.get_by_role("dialog").get_by_label(label).fill(value)
        tab.keyboard.press("Enter")

    fill(hub, ["Ada"], cameras=1, sightings=20)
    cv2.imwrite(str(alone := tmp_path / "alone.jpg"), portrait(1))
    cv2.imwrite(str(pair := tmp_path / "pair.png"), np.hstack([portrait(1, 300), portrait(2, 300)]))
    (notes := tmp_path / "notes.txt").write_text("no picture")
    tab.goto(admission.link())
    go(tab, lambda: tab.keyboard.press("2"))
    tab.get_by_role("button", name="Add a person").click()
    tab.get_by_role("dialog").get_by_label("Name").fill(AWKWARD)
    tab.get_by_role("dialog").get_by_label("Photos").set_input_files([notes, alone, pair])
    tab.get_by_role("dialog").get_by_role("button", name="Add").click()
    tab.get_by_role("button", name="Face 1").click()
    expect(tab.get_by_role("status")).to_contain_text("notes.txt")
    go(tab, tab.get_by_role("link", name=AWKWARD).click)
    photos = tab.locator(".photos li")
    expect(photos).to_have_count(2)

    submit("It is…", Name="Cy")
    expect(photos).to_have_count(1)
    submit("Rename", name="ADA")
    expect(tab.get_by_role("dialog").get_by_role("alert")).to_contain_text("Somebody else is called Ada")
    tab.keyboard.press("Escape")
    submit("Rename", name="Bo")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Bo")
    submit("Merge", person="ada")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Ada")
    expect(photos).to_have_count(6)
    submit("Forget")  # Enter means Cancel
    assert hub.people.names() == ["Ada", "Cy"]
    tab.get_by_role("button", name="Forget").click()
    tab.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(tab.get_by_role("status")).to_contain_text("Forgotten.")
    assert hub.people.names() == ["Cy"]


def test_uploaded_pictures_are_marked_all_at_once_or_by_key(hub, admission, tab, tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(3)]
    for number, file in enumerate(files):
        cv2.imwrite(str(file), Scene().draw(5 * number))
    tab.goto(admission.link())
    tab.goto(f"{admission.url}/concept?{urlencode({'name': AWKWARD})}")
    tab.get_by_label("Upload pictures").set_input_files(files)
    expect(tab.get_by_role("figure")).to_have_count(3)
    tab.locator("#unmarked").get_by_role("button", name="Yes").click()
    expect(tab.locator("#tally")).to_contain_text("3 yes and 0 no")
    for key in "jnjy":
        tab.keyboard.press(key)
    expect(tab.locator("#tally")).to_contain_text("4 yes and 1 no")
    tab.get_by_role("button", name=re.compile("hexagon.*: not marked")).last.dblclick()
    expect(tab.locator("#tally")).to_contain_text("4 yes and 2 no")
    tab.get_by_role("button", name="Delete").click()
    tab.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(tab.get_by_role("main")).to_contain_text("Nothing taught yet")


def test_a_password_and_a_token_are_made_on_the_page(admission, stranger, tab):
    tab.goto(admission.link())
    go(tab, tab.get_by_role("link", name="Account").click)
    tab.get_by_label("The token's name").fill("doorbell")
    tab.keyboard.press("Enter")
    token = tab.get_by_role("dialog").get_by_role("textbox").input_value()
    assert stranger.having(Authorization=f"Bearer {token}")("GET /api/v1/people").status == 200
    tab.keyboard.press("Escape")
    tab.get_by_label("New password").fill(AWKWARD)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("The password is set.")
    go(tab, tab.get_by_role("button", name="Sign out", exact=True).click)
    tab.get_by_label("Password", exact=True).fill(AWKWARD)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Inbox")
    admission.sign_out_everywhere()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_no_page_is_wider_than_a_phone(hub, admission, tab):
    fill(hub, ["W" * 128, AWKWARD], cameras=10, sightings=100)
    hub.cameras.heard(long := "c" * 64)
    hub.rollouts.start()
    tab.set_viewport_size({"width": 320, "height": 640})
    tab.goto(admission.link())
    person, concept = f"/people/{hub.people.find('W' * 128)}", f"/concept?name={'w' * 100}"
    for path in ("/", "/people", person, "/concepts", concept, "/cameras", f"/cameras/{long}", "/rollouts/1"):
        tab.goto(admission.url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320, path
    tab.goto(admission.url + concept)
    assert tab.get_by_label("Camera", exact=True).bounding_box()["width"] > 120
