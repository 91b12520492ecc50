import html
import re

from portal.models import Role, Token


def connect_lines(answer):
    return re.findall(r"portal connect [^<\n]*", html.unescape(answer.text))


def test_the_line_has_beside_while_another_role_of_the_project_has_a_token_in_force(desk, editor):
    def beside(answer):
        [flag] = {"--beside" in line for line in connect_lines(answer)}
        return flag

    assert not beside(desk.post("portal_token_connect_new", project="shop", name="main"))
    assert not beside(desk.post("portal_token_connect", role=Role.objects.get(name="main").pk))

    second = desk.post("portal_token_connect_new", project="shop", name="dev")
    assert beside(second)
    assert "PORTAL_ROLE=shop/dev claude" in second.text

    for token in Token.objects.filter(role__name="main"):
        desk.post("portal_token_revoke", token.pk)
    assert not beside(desk.post("portal_token_connect", role=Role.objects.get(name="dev").pk))


def test_connecting_says_how_to_have_the_agent_started(desk):
    assert "portal run</pre>" in desk.post("portal_token_connect_new", project="shop", name="main").text
