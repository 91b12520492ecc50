import pytest

from tests.agents.model import Call
from tests.agents.programs import PROGRAMS, CodexOnAnotherModel


@pytest.mark.parametrize("office", [*PROGRAMS, CodexOnAnotherModel], indirect=True)
def test_the_model_sees_every_long_chinese_letter_that_it_claims(office):
    lead = office.connect("lead")
    office.person("POST", f"/projects/{office.project}/roles", name="peer")
    peer = office.portal.client(office.portal.token(f"{office.project}/peer"))
    bodies = {}
    for digit in "零一二三四五六七八九":
        body = f"第{digit}封信。" * 300
        bodies[peer.post("/letters", json={"to": lead, "subject": digit, "body": body}).json()["ref"]] = body

    def claimed():
        return {letter["ref"] for letter in office.letters(to=lead, status="in_progress")}

    seen = {}

    def script():
        for _ in bodies:
            letters = (yield Call("claim_letters", wait=0)).json["results"]
            seen.update({letter["ref"]: letter["body"] for letter in letters})
            assert set(seen) == claimed()
            if not letters:
                return

    office.run(script)

    assert seen == bodies
