"""Large and slow bodies against the real server."""

import hashlib
import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse

import psutil
import pytest

from devtools.servers.portal import PATIENCE_SECONDS, eventually
from portal import limits

pytestmark = pytest.mark.sqlite

MIB = 2**20
HEAD = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="big.bin"\r\n\r\n'
TAIL = b"\r\n--edge--\r\n"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=edge"}


def blocks(size):
    block = bytes(range(256)) * 4096
    for start in range(0, size, MIB):
        yield block[: size - start]


def form(size):
    yield HEAD
    yield from blocks(size)
    yield TAIL


@pytest.fixture
def token(portal, project):
    portal.project(project)
    return portal.token(f"{project}/lead")


@pytest.fixture
def agent(portal, token):
    return portal.client(token)


@pytest.fixture
def begin(portal):
    """Sends a request's head and nothing more, and gives the socket."""
    with ExitStack() as stack:

        def send_head(line, token, length=0):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", portal.port), PATIENCE_SECONDS))
            headers = {"Host": "localhost", "Authorization": f"Bearer {token}", "Content-Length": length} | MULTIPART
            head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            connection.sendall(f"{line} HTTP/1.1\r\n{head}\r\n".encode())
            return connection

        yield send_head


def web_of(portal):
    return next(child for child in psutil.Process(portal.process.pid).children() if "web" in child.cmdline())


def answer(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.load(response)


def test_exactly_50_mib_goes_up_in_chunks_and_comes_back(agent):
    response = agent.post("/files", content=form(limits.FILE_BYTES), headers=MULTIPART)
    file = response.json()

    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert (response.status_code, file["size"]) == (201, 50 * MIB)
    back = agent.get(f"/files/{file['ref']}")
    assert back.content == b"".join(blocks(limits.FILE_BYTES))
    assert (hashlib.sha256(back.content).hexdigest(), back.headers["Content-Length"]) == (file["sha256"], str(50 * MIB))


@pytest.mark.parametrize("extra", [1, MIB])
def test_any_more_is_refused_with_the_limit(agent, extra):
    response = agent.post("/files", content=form(limits.FILE_BYTES + extra), headers=MULTIPART)
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
    assert "50 MiB" in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "known", "length", "status", "said"),
    [
        ("/api/v1/files", True, 51 * MIB, 413, "50 MiB"),
        ("/api/v1/files/", False, 40 * MIB, 401, "token"),
        ("/api/v1/letters", True, 2 * MIB, 413, "1 MiB"),
        ("/admin/import/", False, 2 * MIB, 401, "Sign in"),
        ("/admin/login/", False, 2 * MIB, 413, "1 MiB"),
    ],
)
def test_a_refusal_comes_before_the_body_is_sent(begin, token, path, known, length, status, said):
    got, refusal = answer(begin(f"POST {path}", token if known else "portal_role_0", length))
    assert (got, said in refusal["detail"]) == (status, True)


def test_one_byte_too_many_is_refused_before_the_file_is_sent(begin, token):
    upload = begin("POST /api/v1/files", token, len(HEAD) + limits.FILE_BYTES + 1 + len(TAIL))
    upload.sendall(HEAD)
    assert answer(upload)[0] == 413


def test_a_client_that_sends_everything_before_it_reads_still_gets_the_refusal(portal):
    with closing(HTTPConnection("127.0.0.1", portal.port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("POST", "/api/v1/files", bytes(20 * MIB), MULTIPART | {"Connection": "close"})
        assert connection.getresponse().status == 401


def test_slow_uploads_keep_nobody_waiting(agent, begin, token):
    body = b"".join(form(2 * MIB))
    uploads = [begin("POST /api/v1/files", token, len(body)) for _ in range(12)]
    for upload in uploads:
        upload.sendall(body[:-100])

    assert agent.post("/files", files={"file": ("quick.bin", bytes(2 * MIB))}).status_code == 201
    assert agent.get("/me").status_code == 200
    for upload in uploads:
        upload.sendall(body[-100:])
    assert [answer(upload)[0] for upload in uploads] == [201] * 12


def test_a_download_stops_when_its_reader_hangs_up(portal, agent, begin, token):
    file = agent.post("/files", content=form(40 * MIB), headers=MULTIPART).json()
    web = web_of(portal)
    if not hasattr(web, "io_counters"):
        pytest.skip("This system does not say how much a process has read.")

    def is_open():
        return any(opened.path.endswith(file["sha256"]) for opened in web.open_files())

    before = web.io_counters().read_chars
    download = begin(f"GET /api/v1/files/{file['id']}", token)
    assert download.recv(12) == b"HTTP/1.1 200"
    assert is_open()
    download.close()

    eventually(lambda: not is_open())
    assert web.io_counters().read_chars - before < 30 * MIB


def test_a_disk_that_takes_no_more_is_a_503_and_the_portal_recovers(portal, agent):
    web = web_of(portal)
    if not hasattr(web, "rlimit"):
        pytest.skip("This system cannot limit another process's files.")
    soft, hard = web.rlimit(psutil.RLIMIT_FSIZE)
    web.rlimit(psutil.RLIMIT_FSIZE, (30 * MIB, hard))
    try:
        response = agent.post("/files", content=form(31 * MIB), headers=MULTIPART)
    finally:
        web.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))

    assert (response.status_code, response.headers["Retry-After"]) == (503, "30")
    assert agent.post("/files", content=form(31 * MIB), headers=MULTIPART).status_code == 201
