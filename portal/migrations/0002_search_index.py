from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

TABLE = {
    # The terms arrive folded and cut, so the plainest tokenizer will do, and their positions are not needed.
    "sqlite": ["CREATE VIRTUAL TABLE portal_search USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)"],
    "postgresql": [
        "CREATE TABLE portal_search (rowid bigint PRIMARY KEY, terms tsvector NOT NULL)",
        "CREATE INDEX portal_search_terms ON portal_search USING gin (terms)",
    ],
}


def create(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TABLE[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
    schema_editor.execute("DROP TABLE portal_search")


class Migration(migrations.Migration):
    dependencies = [("portal", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
