"""Data of every kind, made through the first release's API. It speaks only that API, so it never has to change."""

import json

CONTENT = bytes(range(256)) * 40
TEXT = 'Отчёт о релизе 数据库 🚀\n\n<b>"quoted"</b> \\ 100%'
A_LONG_LEASE = {"lease_seconds": 3600}
SIGNALS = ["generalises", "affects_judgement"]


def answer(response):
    assert response.is_success, f"{response.request.method} {response.url}: {response.text}"
    return response.json()


def post(client, path, /, **body):
    return answer(client.post(path, json=body))


def send(client, **letter):
    return post(client, "/letters", **{"subject": "Release", "body": TEXT, **letter})


class Furnished:
    def __init__(self, portal, webhook_url):
        self.person = portal.person
        portal.project("shop", "lead", "writer", "tester", "gone", description=TEXT, max_hops=3)
        portal.project("blog", "editor", "author", topology="hub", max_active_tasks=2)
        roles = ["shop/lead", "shop/writer", "shop/tester", "blog/editor"]
        self.tokens = {role: portal.token(role) for role in roles} | {"person": portal.person_token}
        self.lead, self.writer, self.tester, self.editor = (portal.client(self.tokens[role]) for role in roles)
        self.file = answer(self.lead.post("/files", files={"file": ("данные.bin", CONTENT)}))
        self.add_address_book(webhook_url)
        self.add_letters()
        self.add_confirmations()
        self.add_tasks()
        self.add_memory()

    def add_address_book(self, webhook_url):
        person = self.person
        answer(person.patch("/projects/shop/roles/writer", json={"display_name": "Перо", "description": TEXT}))
        answer(person.patch("/projects/shop/roles/gone", json={"archived": True}))
        self.revoked = post(person, "/tokens", role="shop/writer", label="Old laptop", expires_in=86400)
        answer(person.delete(f"/tokens/{self.revoked['id']}"))
        # Paused, so that no delivery changes between the two readings.
        self.channel = post(person, "/channels", project="shop", kind="webhook", url=webhook_url, name="Chat")
        answer(person.patch(f"/channels/{self.channel['id']}", json={"paused": True}))
        book = {"file": ("book.csv", b"address,role\nimported,Came from a spreadsheet")}
        answer(person.post("/imports", data={"kind": "book"}, files=book))
        message = {"id": "msg-00000001", "from": "editor", "type": "task_assign", "subject": "Old", "content": TEXT}
        message |= {"timestamp": "2026-03-01T10:00:00+00:00", "status": "unread", "processing_since": None}
        mailbox = {"file": ("author.json", json.dumps([message]).encode())}
        answer(person.post("/imports", data={"kind": "mailboxes", "project": "blog"}, files=mailbox))

    def add_letters(self):
        lead, writer, tester = self.lead, self.writer, self.tester
        self.decision = post(self.person, "/decisions", project="shop", subject="We ship on Monday", body=TEXT)
        done = send(lead, to="writer", attachments=[self.file["id"]], cites=[self.decision["id"]])
        post(writer, "/inbox/claim")
        post(writer, f"/letters/{done['id']}/done")
        send(lead, to="writer", type="question")
        [self.claimed_letter] = post(writer, "/inbox/claim", **A_LONG_LEASE)["results"]
        for _ in range(2):
            letter = send(lead, to="tester")
            for agent in (tester, lead, tester):
                letter = send(agent, in_reply_to=letter["id"])
            assert letter["status"] == "held"
            self.held_letter, dropped = letter, getattr(self, "held_letter", None)
        post(self.person, f"/letters/{dropped['id']}/drop")
        send(self.editor, to="shop/lead")
        send(lead, to="human")
        send(self.person, to="shop/tester")
        self.retry = {"json": {"to": "blog/editor", "body": "The zeppelin left"}, "headers": {"Idempotency-Key": "k1"}}
        self.sent_once = answer(lead.post("/letters", **self.retry))

    def add_confirmations(self):
        def ask(**more):
            return post(self.lead, "/confirmations", subject="May I?", body=TEXT, **more)["id"]

        post(self.person, f"/confirmations/{ask(options=['Да', 'No'])}/decide", decision="approve", option="Да")
        post(self.person, f"/confirmations/{(rejected := ask())}/decide", decision="reject", feedback=TEXT)
        post(self.lead, f"/confirmations/{ask()}/withdraw")
        self.pending = ask(supersedes=ask(supersedes=rejected), attachments=[self.file["id"]], expires_in=86400)

    def add_tasks(self):
        lead, writer = self.lead, self.writer

        def task(*moves, **fields):
            made = post(lead, "/tasks", **{"title": "Write", "description": TEXT, "assignee": "writer", **fields})
            for client, move, body in moves:
                post(client, f"/tasks/{made['id']}/{move}", **body)
            return made["id"]

        claim = (writer, "claim", A_LONG_LEASE)
        complete = (writer, "complete", {"summary": TEXT, "deliverables": ["a.md"], "evidence": "Tests pass"})
        returned, accepted = (lead, "return", {"feedback": TEXT}), (lead, "accept", {"feedback": "Good"})
        self.closed_task = task(claim, complete, returned, claim, complete, accepted, review="commissioner")
        self.submitted_task = task(claim, complete, review="human", attachments=[self.file["id"]])
        task(claim, (writer, "block", {"blocker": TEXT, "tried": ["Asking"]}), cites=[self.decision["id"]])
        task(escalation=True)
        task((self.person, "reject", {"feedback": TEXT}), escalation=True)
        task(depends_on=[abandoned := task()])
        post(lead, f"/tasks/{abandoned}/cancel", reason=TEXT)
        self.claimed_task = task(claim, title="Paint the gondola", slug="gondola", priority=0, done_when="It is dry")
        self.waiting_task = task(depends_on=[self.claimed_task], deadline="2099-01-02T03:04:05Z", notify=["tester"])
        send(lead, to="tester", task=self.claimed_task)
        post(self.editor, "/tasks", title="Edit", assignee="author")

    def add_memory(self):
        writer, person = self.writer, self.person

        def remember(kind, text, **more):
            return post(writer, "/memory", type=kind, text=text, **more)["id"]

        contract = {"types": {"findings": "tool_gotcha"}, "write_rules": TEXT, "never_long_term": ["Prices"]}
        answer(writer.put("/skills/review", json=contract))
        remember("stable_fact", "Prices are in doubloons", key="currency")
        remember("stable_fact", "I write in the mornings", scope="role")
        remember("current_state", "Half done", key="state")
        remember("current_state", "Nearly done", key="state")
        post(person, f"/memory/{remember('stable_fact', 'The office is upstairs')}/retire")
        promoted = remember("explicit_correction", "Do not round the totals", why_it_matters=TEXT)
        post(person, f"/memory/candidates/{promoted}/promote", text="Keep totals exact", signals=SIGNALS)
        candidate = remember("findings", "The linter skips hidden folders", skill="review")
        post(self.tester, f"/memory/candidates/{candidate}/evidence", text="Seen again", task=self.closed_task)
        post(person, f"/memory/candidates/{remember('explicit_correction', 'Use tabs in tables')}/discard")
        post(person, f"/memory/candidates/{remember('explicit_correction', 'Greet customers by name')}/keep")
        post(writer, "/memory/import", items=[{"text": "Never edit generated files"}])
        post(person, "/memory", type="workflow_rule", text="Refund without asking", key="refunds", project="shop")
        challenger = remember("workflow_rule", "Refunds need approval", key="Refunds")
        post(person, f"/memory/candidates/{challenger}/promote", text="Ask before any refund", signals=SIGNALS)
        for day in ("Friday", "Monday"):
            post(person, "/memory", type="project_fact", text=f"We ship on {day}", key="shipping", project="shop")
