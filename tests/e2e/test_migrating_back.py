"""Migrating back to the first release's tables, and forward again, loses nothing that they could hold."""

BACK_AND_FORTH = """
from django.core.management import call_command
for target in [("governance", "0001"), ("tasks", "0001"), ("messaging", "0001"), ("portal", "0002"), ()]:
    call_command("migrate", *target, verbosity=0)
"""
FAIL = """
from messaging.senders.failures import untrusted_certificate
Notification.objects.update(errors=untrusted_certificate().sentences)
"""
READ = """
print(list(Memory.objects.values_list("text", "namespace")))
print([task.blocked_reason for task in Task.objects.order_by("pk")])
print([one.error for one in Notification.objects.order_by("pk")])
print(list(Channel.objects.values_list("url", "secret")))
"""


def test_reasons_errors_and_memory_survive(new_portal, receiver):
    portal = new_portal()
    lead, _ = portal.team("shop", "lead", "writer")
    portal.person.post("channels", json={"project": "shop", "kind": "webhook", "url": receiver.url}).raise_for_status()
    lead.post("confirmations", json={"subject": "May I?", "body": "Please"}).raise_for_status()
    lead.post("memory", json={"type": "project_fact", "text": "Prices are in doubloons."}).raise_for_status()
    first = lead.post("tasks", json={"title": "First"}).json()["id"]
    lead.post("tasks", json={"title": "Second", "depends_on": [first]}).raise_for_status()
    lead.post(f"tasks/{first}/cancel").raise_for_status()
    portal.stop()
    before = portal.manage("shell", "-c", FAIL + READ)
    assert all(words in before for words in ("doubloons", "which was cancelled", "certificate is not trusted"))

    assert portal.manage("shell", "-c", BACK_AND_FORTH + READ) == before
