"""A person at the admin, with CSRF enforced as it is for a browser."""

from django.test import Client
from django.urls import reverse

CSRF = "c" * 32


def url(name, *args):
    return reverse(f"admin:{name}", args=args)


class Desk:
    def __init__(self, person):
        self.client = Client(enforce_csrf_checks=True)
        self.client.force_login(person.user, "django.contrib.auth.backends.ModelBackend")
        self.client.cookies["csrftoken"] = CSRF

    def get(self, name, /, *args, **query):
        return self.client.get(url(name, *args), query)

    def read(self, name, /, *args, **query):
        response = self.get(name, *args, **query)
        assert response.status_code == 200
        return response.text

    def post(self, name, /, *args, follow=True, **data):
        return self.client.post(url(name, *args), {"csrfmiddlewaretoken": CSRF, **data}, follow=follow)
