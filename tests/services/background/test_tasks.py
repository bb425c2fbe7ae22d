"""What every kind of task gets from the runner. A duplicate scan's row stands for any."""

import pytest
from django.db.models import F
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.models import DuplicateScan
from retrieval.services import work_types
from retrieval.services.background import leases, runner, tasks


@pytest.fixture
def rows(collection):
    DuplicateScan.objects.create(collection=collection)
    return DuplicateScan.objects.all()


def task_type(run):
    return tasks.TaskType("Trials", DuplicateScan, run)


def outcome(rows):
    return rows.values_list("state", "percent_done", "error").get()


def test_a_success_clears_an_earlier_error(rows):
    rows.update(error="From before an upgrade.")
    task_type(lambda task, progress: None).run_next()
    assert outcome(rows) == ("ready", 100, "")


def test_a_task_shows_its_progress_and_runs_once(rows):
    seen = []

    def run(task, progress):
        progress(0.25)
        seen.append(outcome(rows))

    assert [task_type(run).run_next() for _ in range(2)] == [True, False]
    assert seen == [("waiting", 25, "")]
    assert outcome(rows) == ("ready", 100, "")


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InvalidRequestError("It will not do."), "It will not do."),
        (OSError(28, "No space left on device"), "The work failed (No space left on device)."),
        (KeyError("/a/private/path"), "The work failed (KeyError)."),
    ],
)
def test_a_task_that_raises_fails_with_a_sentence_until_it_is_retried(rows, error, shown):
    def run(task, progress):
        raise error

    assert [task_type(run).run_next() for _ in range(2)] == [True, False]
    assert outcome(rows) == ("failed", 0, shown)
    tasks.retry(rows)
    task_type(lambda task, progress: None).run_next()
    assert outcome(rows) == ("ready", 100, "")


def test_a_cancelled_task_stops_at_its_next_report_even_inside_a_handler(rows):
    reached = []

    def run(task, progress):
        tasks.cancel(rows)
        try:
            progress(0.5)
        except Exception:
            reached.append("the handler")
        reached.append("the end")

    task_type(run).run_next()
    assert (reached, rows.get().stop_reason) == ([], "Cancelled.")


def test_a_task_that_is_enqueued_while_it_runs_is_run_again(rows):
    task_type(lambda task, progress: tasks.enqueue(rows)).run_next()
    assert rows.get().is_waiting


def test_a_task_that_keeps_crashing_its_worker_is_given_up(rows):
    rows.update(attempts=runner.MAX_ATTEMPTS - 1)
    ran = []
    task_type(lambda task, progress: ran.append(task.attempts)).run_next()
    tasks.enqueue(rows)
    rows.update(attempts=F("attempts") + runner.MAX_ATTEMPTS)
    task_type(lambda task, progress: ran.append(task.attempts)).run_next()
    assert ran == [runner.MAX_ATTEMPTS]
    assert outcome(rows) == ("failed", 0, "The worker crashed on this 4 times.")


def test_a_held_task_is_left_to_its_worker(rows):
    rows.update(leased_until=timezone.now() + leases.TERM)
    assert not work_types.run_next_task()


def test_kinds_of_task_take_turns(rows, monkeypatch):
    order = []

    def endless(name):
        return task_type(lambda task, progress: (order.append(name), tasks.enqueue(rows)))

    kinds = [endless("a"), endless("b")]
    monkeypatch.setattr(work_types, "TASKS", kinds)
    monkeypatch.setattr(work_types, "_last_run", dict.fromkeys(kinds, 0.0))
    for _ in range(4):
        work_types.run_next_task()
    assert order == ["a", "b", "a", "b"]
