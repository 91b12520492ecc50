import threading
import time
from collections.abc import Iterator

from devtools.benchmarks.measuring import Row, benchmark, children, megabytes
from devtools.servers.portal import Portal
from portal import limits

MIB = 2**20
HEAD = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="big.bin"\r\n\r\n'
TAIL = b"\r\n--edge--\r\n"


@benchmark
def files(portal: Portal) -> Iterator[Row]:
    [agent] = portal.team("shop", "lead")
    web = children(portal)["web"]

    def upload(size: int, *, chunked: bool, expect: int = 201) -> str:
        blocks = [HEAD, *[bytes(MIB)] * (size // MIB), bytes(size % MIB), TAIL]
        headers = {"Content-Type": "multipart/form-data; boundary=edge"}
        if not chunked:
            headers["Content-Length"] = str(sum(map(len, blocks)))
        response = agent.post("/files", content=iter(blocks), headers=headers)
        if response.status_code != expect:
            raise RuntimeError(response.text)
        return str(response.json().get("ref"))

    def download(ref: str) -> int:
        with agent.stream("GET", f"/files/{ref}") as response:
            return sum(map(len, response.iter_bytes()))

    download(upload(1, chunked=False))
    samples, done = [megabytes(web)], threading.Event()

    def sample() -> None:
        while not done.wait(0.005):
            samples.append(megabytes(web))

    threading.Thread(target=sample, daemon=True).start()
    for chunked in (True, False):
        started = time.perf_counter()
        ref = upload(limits.FILE_BYTES, chunked=chunked)
        accepted = time.perf_counter() - started
        if download(ref) != limits.FILE_BYTES:
            raise RuntimeError("The download was cut short.")
    done.set()
    yield Row("Memory added by 50 MiB up and down", max(samples) - samples[0], " MB", at_most=20)

    started = time.perf_counter()
    upload(limits.FILE_BYTES + 1, chunked=False, expect=413)
    refused = time.perf_counter() - started
    yield Row(
        "Refusing one byte more / accepting 50 MiB", refused / accepted, detail=f"{refused:.2f} s / {accepted:.2f} s"
    )
