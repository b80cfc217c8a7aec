"""In real headless Chromium."""

import shutil

import pytest
from beacon_dashboard.links import trace_link
from support import Session, remember, repository

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture
def page(serve):
    """Fails the test on any script error or policy violation. It takes `serve` so as to close before the server."""
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        errors = []
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert errors == []


def test_from_the_memory_page_to_an_evidence_event(page, serve):
    session = Session(repository())
    for number in range(2, 330):
        session.reply(f"Step {number}")
    session.command("pytest", "ImportError: no generated code", 1).command("make generate").command("pytest", "ok")
    remember(session, "Generate first", "The tests import generated code.", "--events", "330-332")
    page.goto(serve().launch_url)
    assert "token" not in page.url and page.evaluate("document.cookie") == ""
    page.get_by_role("link", name="Generate first").click()
    page.get_by_role("link", name="Event 330").click()
    event = page.locator(":target")
    expect(event).to_be_in_viewport()
    expect(event).to_contain_text("Failure")
    expect(event.get_by_text("ImportError: no generated code")).to_be_visible()
    page.get_by_role("spinbutton", name="Event number").fill("150")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Step 150")).to_be_in_viewport()


def test_markup_is_shown_as_text(page, serve):
    markup = '"><img src=x onerror=alert(1)><script>alert(2)</script>'
    session = Session(repository(), markup).command(f"echo '{markup}'", markup, 1)
    memory = remember(session, markup, f"{markup} and `{markup}`", "--applicability", markup, "--events", "1-2")
    client = serve()
    page.goto(client.launch_url)
    for path in ("/", f"/memory/{memory['id']}", "/traces", trace_link(session.id)):
        page.goto(str(client.base_url.join(path)))
        expect(page.get_by_role("heading", name=markup).first).to_be_visible()
        expect(page.locator("main img, main script")).to_have_count(0)
    page.goto(str(client.base_url.join("/").copy_set_param("q", markup)))
    expect(page.get_by_role("searchbox")).to_have_value(markup)


def test_keyboard_copying_themes_and_phone_width(page, serve, learned):
    client = serve()
    page.goto(client.launch_url)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
    for key in ("Enter", "Tab", "Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".switcher summary")).to_contain_text("shop")

    page.get_by_role("link", name="Run make generate first").click()
    page.wait_for_load_state()
    expect(page.get_by_role("img", name="1 of 1 before approval")).to_be_visible()
    page.get_by_role("button", name="Copy beacon memory forget").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"beacon memory forget {learned.memory['id']}"

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ("/", learned.path, "/traces", trace_link(learned.session.id)):
        page.goto(str(client.base_url.join(path)))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
