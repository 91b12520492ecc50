"""Callers for tests. Each speaks to the API with its own token, as a real agent or person would."""

import json

from django.test import Client

from portal.actors import SYSTEM, Actor
from portal.services.tokens import issue_person_token


class Caller:
    def __init__(self, token, address=None):
        self.token = token
        self.address = address
        self.client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})

    def request(self, method, path, body=None, key=None):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Idempotency-Key": key} if key else {}
        return self.client.generic(method, f"/api/v1/{path}", data, "application/json", headers=headers)

    def get(self, path, /, **query):
        return self.client.get(f"/api/v1/{path}", query or None)

    def post(self, path, /, **body):
        return self.request("POST", path, body)

    def patch(self, path, /, **body):
        return self.request("PATCH", path, body)

    def read(self, path, /, **query):
        return ok(self.get(path, **query))

    def list(self, path, /, **query):
        return self.read(path, **query)["results"]

    def do(self, path, /, **body):
        return ok(self.post(path, **body))

    def send(self, **body):
        return ok(self.post("letters", **{"body": "Hello", **body}), 201)

    def claim(self, **body):
        return self.do("inbox/claim", **body)["results"]

    def post_file(self, content=b"Hello", name="notes.txt", key=None):
        headers = {"Idempotency-Key": key} if key else {}
        part = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'.encode()
        body = part + content + b"\r\n--edge--\r\n"
        return self.client.generic("POST", "/api/v1/files", body, "multipart/form-data; boundary=edge", headers=headers)

    def upload(self, content=b"Hello", name="notes.txt"):
        return ok(self.post_file(content, name), 201)

    def download(self, file):
        response = self.get(f"files/{file['id']}")
        assert response.status_code == 200, response.content.decode()
        return response.getvalue()

    def ask(self, **body):
        return ok(self.post("confirmations", **{"subject": "May I?", "body": "Please decide.", **body}), 201)


class Person(Caller):
    def __init__(self, user):
        super().__init__(issue_person_token(actor=SYSTEM, user=user).secret, "human")
        self.user = user
        self.actor = Actor(user=user)

    def agent(self, address):
        """A caller with a new token for this role."""
        return Caller(ok(self.post("tokens", role=address), 201)["token"], address)

    def add_role(self, address, **fields):
        project, name = address.split("/")
        ok(self.post(f"projects/{project}/roles", name=name, **fields), 201)
        return self.agent(address)

    def add_project(self, address, **fields):
        """Returns the new project's lead."""
        project = ok(self.post("projects", address=address, **fields), 201)
        return self.agent(f"{address}/{project['lead']}")

    def decide(self, confirmation, decision, **fields):
        return self.do(f"confirmations/{confirmation['id']}/decide", decision=decision, **fields)


def ok(response, status=200):
    assert response.status_code == status, response.content.decode()
    return response.json()


def refused(response, status, code):
    answer = ok(response, status)
    assert answer["code"] == code, answer
    assert answer["detail"]
    return answer
