from typing import ClassVar

from django.db import models


class Note(models.Model):
    body = models.TextField()

    objects: ClassVar[models.Manager["Note"]] = models.Manager()

    def __str__(self) -> str:
        return self.body
