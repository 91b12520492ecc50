"""The Bot API on loopback, with its documented limits and errors, and the people who write to the bot."""

import json
import re
import threading
from contextlib import suppress
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

TOKEN = "7000000001:AAdummy-token_for-the-stand-in-0000000"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Portal", "username": "portal_test_bot"}


class Refused(Exception):
    def __init__(self, status, description, **parameters):
        self.answer = {"ok": False, "error_code": status, "description": description}
        self.answer |= {"parameters": parameters} if parameters else {}


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Telegram:
    """`mishaps[method]` lists what its next calls meet: a `Refused`, "lost answer" or "lost request"."""

    def __init__(self):
        self.token, self.port = TOKEN, 0
        self.messages, self.updates, self.toasts, self.calls, self.mishaps = {}, [], {}, [], {}
        self.started, self.blocked, self.open_presses = set(), set(), set()
        self.message_ids, self.update_ids, self.polls = count(1), count(500_000), 0
        self.changed = threading.Condition()
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        """After `stop`, it comes back on the same port."""
        telegram = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                parameters = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if answer := telegram.answer(self.path, parameters):
                    body = json.dumps(answer).encode()
                    with suppress(OSError):
                        self.send_response(answer.get("error_code", 200))
                        self.send_header("Content-Length", str(len(body)))
                        self.end_headers()
                        self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port, self.is_up = self.server.server_port, True
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        with self.changed:
            self.is_up = False
            self.changed.notify_all()
        self.server.shutdown()
        self.server.server_close()

    def answer(self, path, parameters):
        token, method = re.fullmatch(r"/bot(.*)/(\w+)", path).groups()
        with self.changed:
            self.calls.append(method)
            mishap = self.mishaps[method].pop(0) if self.mishaps.get(method) else None
            try:
                if token != self.token:
                    raise Refused(401, "Unauthorized")
                if isinstance(mishap, Refused):
                    raise mishap
                result = None if mishap == "lost request" else deepcopy(getattr(self, method)(**parameters))
            except Refused as refusal:
                return refusal.answer
            return {"ok": True, "result": result} if self.is_up and not mishap else None

    def getMe(self):
        return BOT

    def getUpdates(self, offset=0, timeout=0, allowed_updates=()):
        self.polls = mine = self.polls + 1
        self.updates = [one for one in self.updates if one["update_id"] >= offset]
        self.changed.notify_all()
        self.changed.wait_for(lambda: self.updates or self.polls != mine or not self.is_up, timeout)
        if self.polls != mine:
            raise Refused(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:100]

    def sendMessage(self, chat_id, reply_parameters=None, **content):
        if chat_id not in self.started:
            raise Refused(403, "Forbidden: bot can't initiate conversation with a user")
        if chat_id in self.blocked:
            raise Refused(403, "Forbidden: bot was blocked by the user")
        return self.post(BOT, {"id": chat_id, "type": "private"}, **self.checked(**content))

    def editMessageText(self, chat_id, message_id, **content):
        message, content = self.messages.get(message_id), self.checked(**content)
        if not message or message["chat"]["id"] != chat_id:
            raise Refused(400, "Bad Request: message to edit not found")
        if message["from"] != BOT:
            raise Refused(400, "Bad Request: message can't be edited")
        edited = {name: message[name] for name in ("message_id", "from", "chat", "date")} | content
        if edited == message:
            raise Refused(400, "Bad Request: message is not modified: specified new message content is the same")
        self.messages[message_id] = edited
        return edited

    def answerCallbackQuery(self, callback_query_id, text="", show_alert=False):
        if callback_query_id not in self.open_presses:
            raise Refused(400, "Bad Request: query is too old and response timeout expired or query ID is invalid")
        if len(text) > 200:
            raise Refused(400, "Bad Request: MESSAGE_TOO_LONG")
        self.open_presses.remove(callback_query_id)
        self.toasts[callback_query_id] = text
        return True

    def checked(self, text, entities=(), reply_markup=None, link_preview_options=None):
        if not text.strip() or units(text) > 4096:
            raise Refused(400, f"Bad Request: message {'is too long' if text.strip() else 'text is empty'}")
        if any(one["offset"] + one["length"] > units(text) for one in entities):
            raise Refused(400, "Bad Request: entity ends after the end of the text")
        rows = (reply_markup or {}).get("inline_keyboard")
        if any(not 1 <= len(button["callback_data"].encode()) <= 64 for row in rows or [] for button in row):
            raise Refused(400, "Bad Request: BUTTON_DATA_INVALID")
        return {"text": text.strip(), "entities": list(entities), **({"reply_markup": reply_markup} if rows else {})}

    def post(self, sender, chat, **content):
        message = {"message_id": next(self.message_ids), "from": sender, "chat": chat, "date": 1, **content}
        self.messages[message["message_id"]] = message
        return message

    def tell_bot(self, **update):
        self.updates.append(deepcopy({"update_id": next(self.update_ids), **update}))
        self.changed.notify_all()


class Phone:
    """One Telegram account."""

    def __init__(self, telegram, number, **names):
        self.telegram, self.id = telegram, number
        self.user = {"id": number, "is_bot": False, "first_name": "Test", **names}
        self.chat = {"id": number, "type": "private"}

    @property
    def inbox(self):
        with self.telegram.changed:
            return [one for one in self.telegram.messages.values() if one["from"] == BOT and one["chat"] == self.chat]

    def about(self, ref):
        """The messages that show this request."""
        return [one for one in self.inbox if ref in one["text"].partition("\n")[0].split(" · ")[1:]]

    def write(self, text, chat=None, **more):
        with self.telegram.changed:
            self.telegram.started.update([] if chat else [self.id])
            content = ({"text": text} if text else {}) | more
            self.telegram.tell_bot(message=self.telegram.post(self.user, chat or self.chat, **content))

    def reply(self, message, text, **more):
        self.write(text, reply_to_message=message, **more)

    def press(self, message, label, data=None):
        """Returns the press's id, under which `toasts` gets the answer."""
        with self.telegram.changed:
            press = f"press-{next(self.telegram.update_ids)}"
            self.telegram.open_presses.add(press)
            query = {"id": press, "from": self.user, "message": message, "data": data or buttons(message)[label]}
            self.telegram.tell_bot(callback_query=query)
        return press


def buttons(message):
    rows = message.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button["callback_data"] for row in rows for button in row}
