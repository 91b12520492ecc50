"""The check behind `make check-messages` finds each fault that a catalogue can have."""

import pytest

from devtools.translations.catalogues import problems, update
from tests.e2e.conftest import program

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
SOURCE = 'msgid "Sent <b>%(ref)s</b>."\n'
MARKED = f'{HEADER}{SOURCE}msgstr ""\n'.encode()


@pytest.fixture
def catalogue(tmp_path):
    program("msgfmt", install="apt-get install gettext")
    path = tmp_path / "django.po"
    path.write_text(f'{HEADER}{SOURCE}msgstr "Отправлено: <b>%(ref)s</b>."\n')
    update(path, MARKED)
    assert problems(path, MARKED) == []
    return path


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("Отправлено: <b>%(ref)s</b>.", "", "untranslated"),
        (SOURCE, f"#, fuzzy\n{SOURCE}", "needs to be reviewed"),
        ("Отправлено: <b>%(ref)s", "Отправлено: <b>%(id)s", "placeholders and tags"),
        ("Отправлено: <b>", "Отправлено: <i>", "placeholders and tags"),
        ("Отправлено", "Послано", "out of date"),
    ],
)
def test_a_faulty_translation_is_found(catalogue, monkeypatch, right, wrong, complaint):
    monkeypatch.setenv("LC_ALL", "C")  # gettext's own messages are translated too.
    catalogue.write_text(catalogue.read_text().replace(right, wrong))
    assert complaint in "\n".join(problems(catalogue, MARKED))


def test_a_newly_marked_string_is_found(catalogue):
    [problem] = problems(catalogue, MARKED + b'\nmsgid "New"\nmsgstr ""\n')
    assert "msgcmp" in problem
