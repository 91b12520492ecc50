from django.db.models.signals import post_save, pre_save

from messaging.models import Letter


def test_ordinary_receivers_hear_of_a_sent_letter(manager, writer):
    heard = []

    def before(sender, instance, raw, using, update_fields, **kwargs):
        heard.append(("before", instance.pk, instance.body))

    def after(sender, instance, created, raw, using, update_fields, **kwargs):
        heard.append(("after", instance.pk, created, raw, using))

    pre_save.connect(before, Letter)
    post_save.connect(after, Letter)
    try:
        letter = manager.send(to="writer", body="Hello")
    finally:
        pre_save.disconnect(before, Letter)
        post_save.disconnect(after, Letter)

    assert heard == [("before", None, "Hello"), ("after", letter["id"], True, False, "default")]
