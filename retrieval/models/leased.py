from django.db import models


class Leased(models.Model):
    """A row that stands for work, which one worker at a time may hold."""

    lease = models.UUIDField(null=True, editable=False, db_index=True)
    leased_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True
