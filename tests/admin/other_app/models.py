from django.db import models


class Note(models.Model):
    # Without migrations, this table is made before the one that it points to.
    project = models.ForeignKey("portal.Project", models.CASCADE, db_constraint=False)
    text = models.TextField()
    pinned = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self):
        return self.text
