"""What Apprise would post to each service, caught before it leaves: nothing here opens a connection."""

import io
import json
import re
from urllib.parse import unquote_plus

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from messaging.models import Notification
from messaging.senders import apprise_process, wording

pytestmark = [pytest.mark.sqlite, pytest.mark.slow]

HOSTILE = (
    "@everyone <!channel> <@U123> <@&42> &lt;!here&gt; @**all** #general *bold* _it_ ~no~ `code` ||spoiler|| "
    '[click](https://evil.example) <a href="https://evil.example">x</a> <at id=all></at> {{app_id}} :tada: /start'
)
ACTIVE = re.compile(
    r"@everyone|!channel|@U123|@&42|!here|@\W*all|#general|\*bold|_it|~no|`code|\|spoiler|\[click|://evil"
    r"|<a href=.{0,2}https.//evil|<at |\{\{|:tada|/start"
)
SERVICES = {
    "slack": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ/#team",
    "slack blocks": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ/?blocks=yes&format=markdown",
    "discord": f"discord://{'1' * 24}/{'t' * 64}",
    "discord embeds": f"discord://{'1' * 24}/{'t' * 64}?format=markdown",
    "telegram": "tgram://123456789:abcdefg_hijklmnop/100",
    "telegram markdown": "tgram://123456789:abcdefg_hijklmnop/100?format=markdown&mdv=v2",
    "teams": "workflows://localhost:443/workflow/signature",
    "dingtalk": f"dingtalk://{'a' * 14}",
    "feishu": "feishu://abc123",
    "wecom": "wecombot://botkey",
    "google chat": "gchat://workspace/key/token",
    "mattermost": "mmost://localhost/3ccdd113474722377935511fc85d3dd4",
    "rocket.chat": "rocket://web/token@localhost/#team",
    "zulip": f"zulip://bot@team/{'a' * 32}",
    "matrix": "matrix://user:token@localhost?mode=slack",
    "ntfy": "ntfy://localhost/topic?mode=private",
}


def posted(url, title, body, monkeypatch):
    bodies = []

    def catch(adapter, request, **options):
        bodies.append(request.body.decode() if isinstance(request.body, bytes) else request.body)
        response = requests.Response()
        response.status_code, response.raw = 200, io.BytesIO(b"ok")
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", catch)
    apprise_process.run({"url": url, "title": title, "body": body})
    return json.dumps(json.loads(bodies[0]), ensure_ascii=False) if bodies[0][0] == "{" else unquote_plus(bodies[0])


@pytest.mark.parametrize("url", SERVICES.values(), ids=SERVICES)
def test_an_agents_text_is_no_markup_and_no_mention_in_any_service(url, monkeypatch):
    notification = Notification(headline="Agent Writer wrote to you in shop", title=HOSTILE, path="/admin/")

    sent = posted(url, wording.subject(notification), wording.body(notification), monkeypatch)

    assert "＠everyone" in sent
    assert wording.link(notification) in sent.replace("\\", "")
    assert ACTIVE.findall(sent) == []
    assert ACTIVE.findall(posted(url, "Left as it was written", HOSTILE, monkeypatch))


@pytest.mark.parametrize("text", ["Fix it: now, at 10:30! Q & A (v1.2) and/or 50%?", "Отчёт готов", "家族 👩‍💻"])
def test_ordinary_text_is_left_as_it_is(text):
    assert wording.inert(text) == text


@given(st.text(st.sampled_from("@<>&#!:/*_ a1\r\n\u2028\u202e\x1b\u200b") | st.characters(codec="utf-8")))
def test_any_text_becomes_one_line_with_no_active_sign(text):
    assert not re.search(r"[@<>*_`\[\]\x00-\x1f\x85\u2028\u202e]|://|[&#]\w", wording.inert(text))
