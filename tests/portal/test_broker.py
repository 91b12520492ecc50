from concurrent.futures import ThreadPoolExecutor

import pytest
from kombu import Connection

from portal.runtime import broker


@pytest.fixture
def connect(tmp_path):
    return lambda: Connection(transport=broker.Transport, transport_options={"folder": str(tmp_path)})


def send(connect, numbers):
    with connect() as connection:
        for number in numbers:
            connection.Producer().publish(number, routing_key="jobs")


def receive(connect):
    with connect() as connection:
        messages = iter(lambda: connection.default_channel.basic_get("jobs", no_ack=True), None)
        return [message.decode() for message in messages]


def test_racing_writers_and_readers_pass_each_message_once(connect):
    received = []

    def read_while_writing():
        while not all(writer.done() for writer in writers):
            received.extend(receive(connect))

    with ThreadPoolExecutor(6) as threads:
        writers = [threads.submit(send, connect, range(start, 400, 4)) for start in range(4)]
        for reader in [threads.submit(read_while_writing) for _ in range(2)]:
            reader.result()

    assert sorted(received + receive(connect)) == list(range(400))


def test_with_no_worker_only_the_newest_messages_are_kept(connect, monkeypatch):
    monkeypatch.setattr(broker, "MOST_MESSAGES", 5)

    send(connect, range(20))

    assert receive(connect) == [15, 16, 17, 18, 19]


def test_files_that_a_crash_left_behind_are_passed_over(connect, tmp_path):
    send(connect, [1])
    (tmp_path / "jobs/0-empty.json").touch()
    (tmp_path / "jobs/0-unfinished.draft").write_text('{"body":')

    assert receive(connect) == [1]
