"""The abstract rows of background work. `services.background` runs them."""

from django.db import models


class Leased(models.Model):
    """A row of work, which one worker at a time may hold."""

    lease = models.UUIDField(null=True, editable=False, db_index=True)
    leased_until = models.DateTimeField(null=True, editable=False)
    attempts = models.SmallIntegerField(default=0)
    """Claims since it was last released. All but the current one ended in a crash."""

    class Meta:
        abstract = True


class Task(Leased):
    """Work whose progress and outcome people can see. It is pending while it is `WAITING`."""

    class State(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        FAILED = "failed"
        CANCELLED = "cancelled"

    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    percent_done = models.SmallIntegerField(default=0)
    error = models.TextField(blank=True)
    request_count = models.IntegerField(default=1)
    """Tells a worker that the task was enqueued again while it ran."""
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def is_waiting(self) -> bool:
        return self.state == Task.State.WAITING

    @property
    def stop_reason(self) -> str:
        """Why it ended without a result. Empty if it did not."""
        return {"failed": self.error, "cancelled": "Cancelled."}.get(self.state, "")
