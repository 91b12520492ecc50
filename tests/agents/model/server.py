import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.agents.model import anthropic, google, openai
from tests.agents.model.script import Conversation, Say

PROTOCOLS = {
    "/messages": anthropic,
    "/responses": openai,
    ":streamGenerateContent": google,
    ":generateContent": google,
}
TOKEN_COUNTS = ("/count_tokens", ":countTokens")
# For a title, a summary or a classifier. Some of them want JSON.
SIDE_ANSWER = Say("{}"), "side"


class Model(ThreadingHTTPServer):
    """Use it as a context manager. It plays any number of scripts at once. `log` has each request's path and body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.conversations = []
        self.log = []
        self.is_rate_limited = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def play(self, script, **options):
        """Play a generator function to whichever program is given the conversation's `prompt`."""
        self.conversations.append(conversation := Conversation(script(), **options))
        return conversation

    def answer(self, request):
        if request.tools:  # A side request may quote the prompt, but it offers no tools.
            told = request.told
            for conversation in reversed(self.conversations):
                if conversation.prompt in told:
                    return conversation.answer(request)
        return SIDE_ANSWER


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = urlsplit(self.path).path
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.log.append((path, body))
        protocol = next((protocol for end, protocol in PROTOCOLS.items() if path.endswith(end)), None)
        if path.endswith(TOKEN_COUNTS):
            self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
        elif protocol is None:
            self.send_error(404)
        elif self.server.is_rate_limited:
            error = {"type": "rate_limit_error", "code": 429, "message": "Slow down."}
            self._send("application/json", json.dumps({"type": "error", "error": error}), 429)
        elif body.get("stream") or path.endswith(":streamGenerateContent"):
            request = protocol.read(body)
            events = protocol.events(*self.server.answer(request), request)
            self._send("text/event-stream", "".join(map(_as_event, events)))
        else:
            self._send("application/json", json.dumps(protocol.whole(*self.server.answer(protocol.read(body)))))

    def _send(self, content_type, text, status=200):
        with suppress(ConnectionError):  # The program was stopped.
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _as_event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
