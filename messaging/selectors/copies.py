"""A letter to several is one row for each recipient. Its sender and people read it as one letter."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from messaging.models import Authority, Letter
from messaging.selectors.letters import letters_visible_to, with_parties
from portal.actors import Actor

NOTICES = Q(authority=Authority.SYSTEM)


def each_once(letters: QuerySet[Letter]) -> QuerySet[Letter]:
    """Of the copies among these, only the first."""
    earlier = letters.filter(first_copy=OuterRef("first_copy"), pk__lt=OuterRef("pk"))
    return letters.filter(Q(first_copy=None) | ~Exists(earlier))


def letters_to_search(actor: Actor) -> QuerySet[Letter]:
    return each_once(letters_visible_to(actor))


def load_copies(actor: Actor, letters: Sequence[Letter]) -> None:
    """Give each letter to several the `copies` that the actor may see, itself among them. A recipient sees its own."""
    several = [letter for letter in letters if letter.first_copy]
    if not several:
        return
    visible = letters_visible_to(actor).filter(first_copy__in={letter.first_copy for letter in several})
    copies = defaultdict(list)
    for copy in with_parties(visible).defer("body").order_by("id"):
        copies[copy.first_copy].append(copy)
    for letter in several:
        letter.copies = copies[letter.first_copy]
