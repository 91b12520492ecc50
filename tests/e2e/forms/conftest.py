import re

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandlerMixin
from django.template.response import SimpleTemplateResponse

from tests.admin.desk import url
from tests.e2e.conftest import BROWSER_PATIENCE_MS
from tests.telegram.conftest import telegram  # noqa: F401

THEME = re.compile(
    r'<link (?!rel="icon")[^>]*>|<img [^>]*>|<script src="/static/unfold/[^>]*></script>|<style.*?</style>', re.DOTALL
)
LOG_IN = """(name) => {
  const [form] = document.forms;
  [form.username.value, form.password.value] = [name, "password"];
  form.submit();
}"""


@pytest.fixture(scope="module", autouse=True)
def _queries_beside_the_browser():
    """Playwright's event loop is running on this thread, but nothing else waits on it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield


def log_in(page, username):
    with page.expect_navigation():
        page.evaluate(LOG_IN, username)


@pytest.fixture
def tab(browser, live_server, boss, monkeypatch):
    """A browser on the tests' own database, logged in as `boss`, which says yes when it is asked.

    Hundreds of pages load in it, so it does without the theme and the styles, and caches the scripts.
    """
    serve, render = StaticFilesHandlerMixin.serve, SimpleTemplateResponse.rendered_content.fget

    def bare(response):
        del response["Refresh"]  # Or a page might load by itself in the middle of a step.
        return THEME.sub("", render(response))

    def for_the_cache(self, request):
        response = serve(self, request)
        response["Cache-Control"] = "max-age=3600"
        return response

    monkeypatch.setattr(StaticFilesHandlerMixin, "serve", for_the_cache)
    monkeypatch.setattr(SimpleTemplateResponse, "rendered_content", property(bare))
    options = {"timezone_id": "America/Los_Angeles", "viewport": {"width": 375, "height": 300}}
    with browser.new_context(base_url=live_server.url, **options) as context:
        context.set_default_timeout(BROWSER_PATIENCE_MS)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url("account"))
        log_in(page, "boss")
        yield page
