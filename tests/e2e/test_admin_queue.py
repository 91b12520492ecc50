"""A long "Needs you" in a real browser: finding things in it, clearing it, and what goes wrong on the way."""

import re

import pytest
from playwright.sync_api import expect

from devtools.benchmarks.rows.needs_you import fill
from devtools.servers.portal import Portal
from tests.e2e.migrated import with_tables
from tests.e2e.tapping import GAPS_MS, posts_of, tap_twice
from tests.e2e.test_admin import DESKTOP, PHONE, ask, decide, post, state
from tests.e2e.test_admin_looks import flaws

pytestmark = pytest.mark.sqlite

IDS = "[...document.querySelectorAll('#cards > :not(.gone)')].map(card => card.id)"
PUT_AT = """(link, [{x, y, width, height}, href]) => {
  link.href = href;
  link.addEventListener("click", () => (link.style.display = "none"));
  link.style = `position: fixed; z-index: 9; left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
}"""


@pytest.fixture(scope="module")
def portal():
    with with_tables(Portal(PORTAL_SWEEP_SECONDS="30")) as own:
        fill(own, 200)
        yield own


@pytest.fixture
def lead(portal, project):
    """What it asks is withdrawn afterwards."""
    [lead] = portal.team(project, "lead")
    yield lead
    for one in lead.get("confirmations?status=pending").json()["results"]:
        post(lead, f"confirmations/{one['id']}/withdraw")


def test_the_urgent_ones_of_200_are_on_a_phone_s_first_screen_and_every_item_can_be_reached(portal, lead, sign_in):
    urgent = [ask(lead, f"Renew certificate {number}?", expires_in=900) for number in range(4)]
    page = sign_in(portal, viewport=PHONE)
    for one in urgent:
        expect(page.locator("#urgent").get_by_text(one["subject"])).to_be_in_viewport(ratio=1)

    page.get_by_role("link", name="One line each").click()
    page.wait_for_url("**/?view=compact")
    reached = page.evaluate(IDS)
    for start in (100, 200):
        page.get_by_role("link", name="Next page").click()
        page.wait_for_url(f"**/?view=compact&start={start}")
        reached += page.evaluate(IDS)
    assert len(set(reached)) == len(reached) == 204
    assert reached[:4] == [f"confirmation-{one['id']}" for one in urgent]

    page.get_by_label("Project").select_option(label="team0 (20)")
    page.wait_for_url("**/?project=team0*")
    page.get_by_label("Kind").select_option(label="Letter to you (4)")
    page.wait_for_url("**kind=letter*")
    [first, *others] = page.evaluate(IDS)
    page.locator(f"#{first} summary").click()
    decide(page, f"#{first}", "Mark done")
    expect(page.get_by_label("Kind").locator(":checked")).to_have_text("Letter to you (3)")
    assert page.evaluate(IDS) == others
    assert flaws(page) == []


def test_sixty_are_cleared_by_keyboard_with_no_page_load_and_no_loss_of_place(page):
    page.evaluate("window.neverLoadedAgain = true")
    skipped = page.evaluate(IDS)[:9]
    page.keyboard.type("j" * 10)

    for place in range(9, 69):
        card = page.locator("#cards > *").nth(place)
        expect(card).to_be_focused()
        expect(card).to_be_in_viewport()
        expect(page.locator("#cards > *").nth(place + 1)).to_be_attached()
        for key in ("a", "Enter", "Enter"):
            page.keyboard.press(key)

    expect(page.locator(".outcome.taken")).to_have_count(60)
    assert page.evaluate(IDS)[:9] == skipped
    assert page.evaluate("window.neverLoadedAgain")


def test_an_urgent_arrival_is_announced_moves_nothing_and_leads_back_to_one_s_place(lead, page):
    page.keyboard.type("jjj")
    place = page.locator(f"#{page.evaluate(IDS)[2]}")
    before = place.bounding_box()

    asked = ask(lead, "Roll back?", urgency="high")
    expect(page.get_by_role("link", name="Something urgent has arrived")).to_be_in_viewport()
    assert place.bounding_box() == before
    page.keyboard.press("u")
    expect(page.locator(f"#confirmation-{asked['id']}")).to_be_focused()
    for key in ("a", "Enter"):
        page.keyboard.press(key)

    expect(place).to_be_focused()
    expect(page.locator("#arrived")).to_be_hidden()
    assert state(lead, "confirmations", asked)["status"] == "approved"


def test_a_send_that_fails_says_so_on_its_card_and_keeps_what_was_typed(portal, project, lead, page):
    asked = ask(lead, "Which day?", options=["Monday", "Friday"])
    page.goto(f"/admin/?project={project}")
    card = page.locator(f"#confirmation-{asked['id']}")

    def press_and_read(button, words):
        card.get_by_role("button", name=button).click()
        expect(card.get_by_role("alert")).to_contain_text(words)
        expect(card.get_by_label("Friday")).to_be_checked()

    card.get_by_label("Friday").check()
    press_and_read("None of these", "Say what you want instead")
    card.locator("textarea").fill("After lunch")
    page.context.set_offline(True)
    press_and_read("Approve", "did not answer")
    page.context.set_offline(False)
    page.context.clear_cookies(name="sessionid")
    press_and_read("Approve", "You were logged out")
    with page.context.expect_page() as opened:
        card.get_by_role("link", name="Log in again").click()
    opened.value.fill("[name=username]", "admin")
    opened.value.fill("[name=password]", portal.password)
    opened.value.press("[name=password]", "Enter")
    opened.value.wait_for_url(f"{portal.url}/admin/")
    expect(opened.value.get_by_text("Send it again")).to_have_count(0)
    opened.value.close()
    decide(page, f"#confirmation-{asked['id']}", "Approve")

    answer = state(lead, "confirmations", asked)
    assert (answer["status"], answer["option"], answer["feedback"]) == ("approved", "Friday", "After lunch")
    page.reload()
    assert "After lunch" not in page.evaluate("JSON.stringify(sessionStorage)") + page.content()


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_a_double_tap_on_a_page_that_leads_to_the_next_request_decides_one(portal, lead, sign_in, touch):
    asked = [ask(lead, "Go on?", urgency="high") for _ in range(len(GAPS_MS) + 3)]
    page = sign_in(portal, viewport=PHONE if touch else DESKTOP, has_touch=touch)
    page.goto(f"/admin/messaging/confirmation/{asked[0]['id']}/")
    posts = posts_of(page)

    for gap, following in zip(GAPS_MS, asked[1:], strict=False):
        tap_twice(page, page.get_by_role("button", name="Approve"), gap, touch=touch)
        page.wait_for_url(f"**/confirmation/{following['id']}/")
    page.goto("/admin/messaging/confirmation/approve/")
    page.locator(f"[data-ref='{asked[-3]['ref']}']").check()
    tap_twice(page, page.get_by_role("button", name="Approve these"), 600, touch=touch)
    page.wait_for_url(f"{portal.url}/admin/")

    assert len(posts) == len(GAPS_MS) + 1
    assert [state(lead, "confirmations", one)["status"] for one in asked[-3:]] == ["approved", "pending", "pending"]


def test_the_second_tap_on_a_link_does_not_press_the_button_that_it_brings(project, lead, page):
    *_others, asked = (ask(lead, "Go on?", urgency="high") for _ in range(6))
    approve = page.locator(f"[action$='/{asked['id']}/decide/'] [value=approve]")
    posts = posts_of(page)

    for address in (f"#confirmation-{asked['id']}", f"/admin/messaging/confirmation/{asked['id']}/"):
        page.goto(address if address.startswith("/") else f"/admin/?project={project}{address}")
        approve.click(trial=True)
        box = approve.bounding_box()
        page.goto(f"/admin/?project={project}")
        link = page.locator("#urgent a").last
        link.evaluate(PUT_AT, [box, address])
        tap_twice(page, link, 900, touch=False)
        approve.click(trial=True)

    assert (posts, state(lead, "confirmations", asked)["status"]) == ([], "pending")


def test_a_large_file_sent_after_the_login_ended_leads_back_to_its_form(project, lead, page):
    page.goto("/admin/messaging/letter/write/")
    page.get_by_label("To", exact=True).select_option(label=f"{project}/lead")
    page.locator("[name=body]").fill("The scan")
    page.get_by_label("Attach files").set_input_files({"name": "a.bin", "mimeType": "x/y", "buffer": bytes(2**21)})
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Send", exact=True).press("Enter")

    expect(page).to_have_url(re.compile(r"/login/\?next=.*letter%2Fwrite%2F$"))


def test_a_button_that_slides_under_the_pointer_takes_no_click(project, lead, page):
    first, second = ask(lead, "One"), ask(lead, "Two")
    page.goto(f"/admin/?project={project}")
    upper, lower = (page.locator(f"#confirmation-{one['id']} [value=approve]") for one in (first, second))
    lower.click(trial=True)
    upper.click(trial=True)

    hit = lower.evaluate("""async button => {
        button.closest("article").previousElementSibling.hidden = true;
        // In the frame that moves it, however long that takes to draw.
        await new Promise(done => new ResizeObserver(done).observe(document.querySelector(".main")));
        const {x, y} = button.getBoundingClientRect();
        return document.elementFromPoint(x + 20, y + 20).className;
    }""")

    expect(upper).to_be_hidden()
    assert hit == "buttons"
    lower.click()
    expect(page.locator(".outcome.taken")).to_contain_text(second["ref"])


def test_without_scripts_the_queue_is_filtered_and_decided_by_plain_forms(portal, project, lead, sign_in):
    asked = ask(lead, "Deploy?")
    page = sign_in(portal, java_script_enabled=False)
    page.get_by_label("Project").select_option(project)
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url(f"**/?project={project}*")
    page.locator("#cards textarea").fill("Not today")
    page.get_by_role("button", name="Reject").press("Enter")

    expect(page.get_by_role("status").first).to_contain_text(f"Rejected {asked['ref']}")
    assert state(lead, "confirmations", asked)["feedback"] == "Not today"
