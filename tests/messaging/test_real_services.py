"""Mail over TLS, and services that refuse inside an HTTP 200. Every server here is a stand-in on loopback."""

import ipaddress
import json
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from messaging.senders import apprise_urls
from messaging.services import channels
from tests.messaging.test_notifications import sweep
from tests.receivers import MailServer

pytestmark = pytest.mark.sqlite

# Apprise's own plugins, whose hosts are fixed, made to post to the stand-in.
REROUTED = """
import requests, runpy
post = requests.post
requests.post = lambda url, **options: post({url!r}, **options)
runpy.run_path({script!r}, run_name="__main__")
"""


@pytest.fixture
def deliver(owner, manager):
    """Sends one event to a URL, and gives the delivery's status and error."""

    def send(kind, url):
        destination = channels.Destination(kind=kind, url=url, masked_url="A stand-in")
        channel = channels.add_channel(actor=owner.actor, project="shop", destination=destination)
        manager.ask(subject="Ship it?")
        sweep()
        [delivery] = owner.list(f"channels/{channel.pk}/deliveries")
        return delivery["status"], delivery["error"]

    return send


@pytest.fixture
def certificate(tmp_path):
    """A file with a key, and a certificate for 127.0.0.1 that it signed."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=A test's mail server")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem))
    return path


@pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
@pytest.mark.parametrize(("mode", "trusted"), [("starttls", True), ("ssl", True), ("starttls", False)])
def test_mail_and_its_password_go_over_tls_to_a_trusted_server_only(deliver, certificate, monkeypatch, mode, trusted):
    logins = []

    def log_in(server, session, envelope, mechanism, given):
        logins.append((given.password, server.transport.get_extra_info("ssl_object") is not None))
        return AuthResult(success=True)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls = {"ssl_context": context} if mode == "ssl" else {"tls_context": context, "require_starttls": True}
    server = MailServer(authenticator=log_in, auth_require_tls=mode != "ssl", **tls)
    try:
        status, error = deliver("apprise", server.url.replace("mailto://", "mailtos://me:s3cret@") + f"&mode={mode}")
    finally:
        server.stop()

    if trusted:
        assert (status, logins) == ("delivered", [(b"s3cret", True)])
        assert "Ship it?" in server.texts[0]
    else:
        assert (status, logins, server.messages) == ("pending", [], [])
        assert "certificate is not trusted" in error


def answering(body):
    return lambda handler: handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(body).encode())


@pytest.mark.parametrize(
    ("url", "errcode", "status"),
    [
        (f"dingtalk://{'a' * 14}", 310000, "failed"),
        ("wecombot://key", 93000, "failed"),
        ("wecombot://key", 0, "delivered"),
    ],
)
def test_dingtalks_and_wecoms_errcode_decides(deliver, receiver, tmp_path, monkeypatch, url, errcode, status):
    script = tmp_path / "rerouted.py"
    script.write_text(REROUTED.format(url=receiver.url, script=str(apprise_urls._SCRIPT)))
    monkeypatch.setattr(apprise_urls, "_SCRIPT", script)
    receiver.answer = answering({"errcode": errcode, "errmsg": "Its own words"})

    error = f"The service refused it with the error code {errcode}." if errcode else None
    assert deliver("apprise", url) == (status, error)
    assert "Ship it?" in receiver.payloads[0]["text"]["content"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"errcode": 300001}, "failed"),
        ({"errcode": "s3cret"}, "failed"),
        ({"errcode": 130101}, "pending"),
        ({"ok": False}, "failed"),
        ({"errcode": "0", "ok": True}, "delivered"),
        (["errcode"], "delivered"),
    ],
)
def test_a_webhooks_refusal_inside_a_200_is_no_delivery(deliver, receiver, body, status):
    receiver.answer = answering(body)
    got, error = deliver("webhook", receiver.url)
    assert (got, "s3cret" in str(error)) == (status, False)


def test_a_200_whose_body_never_comes_is_a_delivery(deliver, receiver, monkeypatch):
    monkeypatch.setattr("messaging.senders.webhook._ANSWER_SECONDS", 0.05)
    receiver.answer = lambda handler: (handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n"), receiver.hang(handler))
    assert deliver("webhook", receiver.url) == ("delivered", None)
