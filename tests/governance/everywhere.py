"""Looks for a word in all that the database holds."""

from django.contrib.sessions.models import Session
from django.db import connection


def tables_with(word):
    """An FTS5 index keeps its segments in tables too."""
    found = {"django_session"} if word in str([one.get_decoded() for one in Session.objects.all()]) else set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if word in str(cursor.fetchall()).lower():
                found.add(table)
    return found
