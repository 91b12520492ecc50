"""A script that checks one Apprise URL, and sends through it if given a body. JSON in and out; it needs no Django."""

import io
import json
import logging
import os
import smtplib
import sys
import threading
import time
from typing import Any
from urllib.parse import unquote

import apprise
import requests

_ANSWER_BYTES = 1024 * 1024
_PGP_KEY_OPTIONS = ("pgpkey=", "pgppub=", "pgpprv=")


class Causes(logging.Handler):
    """Apprise says only whether it sent. The cause is in the last HTTP answer, or the exception that it logs about."""

    def __init__(self) -> None:
        super().__init__()
        self.found: dict[str, Any] = {}
        # The last HTTP answer's body. Not every plugin looks for a refusal in it.
        self.answer = ""

    def emit(self, record: logging.LogRecord) -> None:
        match sys.exception():
            case smtplib.SMTPResponseException(smtp_code=code):
                self.found = {"smtp": code}
            case smtplib.SMTPRecipientsRefused(recipients=refused):
                self.found = {"smtp": min(code for code, _message in refused.values())}
            case OSError() as error:
                self.found = {"error": type(error).__name__}

    def watch(self) -> None:
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)
        # Apprise has no hook for its HTTP answers. This process runs nothing else, so the patch reaches no other code.
        send = requests.adapters.HTTPAdapter.send

        def send_and_note(*args: Any, **kwargs: Any) -> requests.Response:
            response = send(*args, **kwargs)
            with response.raw as raw:
                content = raw.read(_ANSWER_BYTES, decode_content=True)
            response.raw, self.answer = io.BytesIO(content), content.decode(errors="replace")
            if response.status_code >= 300:
                self.found = {"http": response.status_code, "retry_after": response.headers.get("Retry-After", "")}
            return response

        requests.adapters.HTTPAdapter.send = send_and_note  # type: ignore[method-assign]


def run(job: dict[str, str]) -> dict[str, Any]:
    asset = apprise.AppriseAsset(
        app_id="Agent Portal",
        app_desc="Agent Portal",
        image_url_mask="",
        image_url_logo="",
        async_mode=False,
        http_redirects=False,
        interpret_emojis=False,
    )
    service = apprise.Apprise.instantiate(job["url"], asset=asset)
    if service is None:
        return {"unusable": "unknown"}
    if _reads_files(job["url"], service):
        return {"unusable": "reads_files"}
    if "body" not in job:
        return {"service": str(service.service_name)}
    service.optional = False  # It would report a failure as a success.
    sender = apprise.Apprise(asset=asset)
    sender.add(service)
    return {"sent": bool(sender.notify(title=job["title"], body=job["body"], body_format=apprise.NotifyFormat.TEXT))}


def _reads_files(url: str, service: object) -> bool:
    """Owning one project must not be a way to have the portal's own files posted somewhere."""
    named = [value for value in vars(service).values() if isinstance(value, apprise.AppriseAttachment)]
    return any(named) or any(option in unquote(url).lower() for option in _PGP_KEY_OPTIONS)


def _stop_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with, args=(os.getppid(),), daemon=True).start()
    causes = Causes()
    causes.watch()
    outcome = run(json.load(sys.stdin))
    print(json.dumps(outcome | causes.found | {"answer": causes.answer}))
