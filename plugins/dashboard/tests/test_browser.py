"""In real headless Chromium."""

import json
import shutil

import pytest
from beacon_dashboard.links import Links
from support import Session, ask, remember, repository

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
    page.get_by_role("link", name="Memory", exact=True).click()
    page.get_by_role("link", name="Generate first").click()
    page.get_by_role("link", name="Event 330").click()
    event = page.locator(":target")
    expect(event).to_be_in_viewport()
    expect(event).to_contain_text("Failure")
    expect(event.get_by_text("ImportError: no generated code")).to_be_visible()
    page.get_by_role("spinbutton", name="Event number").fill("150")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Step 150")).to_be_in_viewport()


def test_from_a_pasted_error_to_its_fix(page, serve):
    shop, error = repository(), "main.go:7:2: not enough arguments in call to Advertise"
    Session(shop, "Not enough is said of the arguments in a call to Advertise in main.go:7:2")
    session = (
        Session(shop, "Bump the library").command("go test ./sync | tail", error).edit(shop / "main.go", "a", "fixed")
    )
    for number in range(4, 300):
        session.reply(f"Step {number}")
    session.command("go test ./cmd", "ok").command("go test ./sync | tail", "ok shop/sync")
    page.goto(serve().launch_url)
    page.get_by_role("searchbox").fill(error)
    page.keyboard.press("Enter")
    first = page.locator(".traces > li").first
    expect(first.locator(".snippets mark")).to_have_text(error)
    first.get_by_role("link", name="#3 main.go").click()
    expect(page.locator(":target").get_by_text("+fixed")).to_be_in_viewport()
    page.locator("#event-2").get_by_role("link", name="Passed at event 301").click()
    expect(page.locator(":target")).to_contain_text("Now passes")
    expect(page.locator(":target").get_by_text("ok shop/sync")).to_be_in_viewport()
    expect(page.locator("#event-300")).not_to_contain_text("Now passes")


def test_from_a_draft_to_its_quote(page, serve, home):
    quote = "never push with --force to a shared branch"
    session = Session(shop := repository()).prompt("Some background.\n" * 150 + f"And {quote}, please.")
    lesson = {"kind": "convention", "title": "Keep shared history", "body": "Do not run `scripts/push.sh`."}
    batch = {"lessons": [lesson | {"evidence": [{"event": f"{session.id}#2", "quote": quote}]}]}
    [draft] = ask("memory", "candidates", "create", "--from", "-", "--project", shop, input=json.dumps(batch))[
        "created"
    ]
    page.goto(serve().launch_url)
    page.get_by_role("link", name="Keep shared history").click()
    expect(page.get_by_text("Your agent, from 1 session")).to_be_visible()
    expect(page.get_by_role("region", name="Check before you approve it")).to_contain_text("scripts/push.sh")
    for verb in ("approve", "reject"):
        expect(page.get_by_role("button", name=f"Copy beacon memory candidates {verb} {draft['id']}")).to_be_visible()
    expect(page.get_by_role("blockquote")).to_have_text(quote)
    page.get_by_role("link", name="Quoted from event 2").click()
    expect(page.locator("#event-2 mark")).to_have_text(quote)
    expect(page.locator("#event-2 mark")).to_be_in_viewport()


def test_the_next_match_is_a_few_keys_away_and_the_next_page_opens_at_its_list(page, serve):
    session = Session(repository())
    for number in range(2, 420):
        session.reply(f"Step {number}" + " saw a quokka" * (number in (150, 180)))
    client = serve()
    page.goto(client.launch_url)
    page.goto(str(client.base_url.join(Links().event(session.id, 150, {"q": "quokka"}))))
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":target")).to_contain_text("Step 180")
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("link", name="Next", exact=True).last.click()
    expect(page.locator("#event-201")).to_be_in_viewport()


def test_markup_is_shown_as_text(page, serve):
    markup = '"><img src=x onerror=alert(1)><script>alert(2)</script>'
    session = Session(repository(), markup).command(f"echo '{markup}'", markup, 1)
    memory = remember(session, markup, f"{markup} and `{markup}`", "--applicability", markup, "--events", "1-2")
    client = serve()
    page.goto(client.launch_url)
    for path in ("/memory.html", f"/memory/{memory['id']}", "/traces", Links().trace(session.id)):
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

    page.get_by_role("link", name="Memory", exact=True).click()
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
    for path in (
        "/",
        "/memory.html",
        learned.path,
        "/patterns",
        "/evaluations",
        "/traces?q=pytest",
        Links().trace(learned.session.id),
    ):
        page.goto(str(client.base_url.join(path)))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_from_a_pattern_to_an_occurrence_and_back(page, serve, recurring):
    for day in range(16, 28):
        recurring.hit(f"2026-03-{day}", steps=250)
    page.goto(serve().launch_url)
    page.get_by_role("link", name="Patterns", exact=True).click()
    expect(page.get_by_role("img", name="15 sessions, from 2026-03-01 to 2026-03-27")).to_be_visible()
    page.get_by_role("link", name="SHOP_DB is not set").first.click()
    occurrence = page.get_by_role("link", name="Event 252").last
    occurrence.scroll_into_view_if_needed()
    address, top = page.url, page.evaluate("scrollY")
    assert top > 0
    occurrence.click()
    expect(page.locator(":target").get_by_text("error: SHOP_DB is not set")).to_be_in_viewport()
    page.go_back()
    expect(occurrence).to_be_focused()
    assert (page.url, page.evaluate("scrollY")) == (address, top)


def test_from_a_search_to_its_event_and_the_next(page, serve):
    session = Session(repository())
    for number in range(2, 600):
        session.reply(f"Step {number}" + " saw a quokka" * (number == 250))
    session.command("go test", "ok\n" * 60 + "panic: quokka is nil\n" + "ok\n" * 60, 1)
    page.goto(serve().launch_url)
    page.get_by_role("link", name="Traces").click()
    page.get_by_role("searchbox").fill("quokka")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Event 250").click()
    expect(page.locator("#event-250 mark")).to_be_in_viewport()
    page.get_by_role("link", name="Next match").first.click()
    expect(page.locator("#event-600 pre mark")).to_be_in_viewport()
    page.get_by_role("link", name="Other sessions that match").click()
    expect(page.get_by_role("searchbox")).to_have_value("quokka")
    page.get_by_role("link", name="Evaluations").click()
    assert "quokka" not in page.url


def test_back_finds_a_timeline_as_it_was_left(page, serve):
    session = Session(repository())
    for number in range(2, 260):
        session.command(f"echo {number}", f"Output of {number}")
    client = serve()
    page.goto(client.launch_url)
    page.goto(str(client.base_url.join(f"/traces/{session.id}?event=5")))
    page.locator("#event-199 summary").click()
    page.get_by_role("link", name="Next").last.click()
    expect(page.locator("#event-201")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Output of 199")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("echo 77")
    page.keyboard.press("Enter")
    expect(page.locator(".timeline [id]")).to_have_count(1)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_on_a_phone_controls_come_first_errors_wrap_and_the_menu_closes(page, serve):
    session = Session(repository()).command("pytest", "Error: " + "x" * 400, 1)
    client = serve()
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(client.launch_url)
    menu = page.get_by_role("navigation", name="Projects")
    for keys in (["Escape"], ["Tab"] * 3, ["Shift+Tab"]):
        page.locator(".switcher summary").click()
        expect(menu).to_be_visible()
        for key in keys:
            page.keyboard.press(key)
        expect(menu).to_be_hidden()
    page.goto(str(client.base_url.join(Links().trace(session.id))))
    assert page.locator("pre").evaluate("each => each.scrollWidth <= each.clientWidth")
    controls = [each.bounding_box()["y"] for each in page.locator("main :is(button, input:visible, select)").all()]
    assert max(controls) < page.locator("#event-1").bounding_box()["y"]
    assert page.locator(".timeline ~ :is(form, section), section:has(.timeline) ~ *").count() == 0
