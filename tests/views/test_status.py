from django.urls import reverse

from retrieval.models import DuplicateScan
from retrieval.services import work_types
from retrieval.services.catalogue import duplicates
from retrieval.services.search import evaluations
from tests.work import run_tasks


def test_every_kind_of_work_has_a_place(as_owner):
    page = as_owner.get(reverse("status")).text
    assert all(one.title in page for one in (*work_types.INDEXING, *work_types.TASKS))


def test_a_cancelled_task_says_so_on_its_own_page(as_owner, filled):
    evaluation, scan = evaluations.start(filled, ["radon-gabor"]), duplicates.start(filled)
    for name, task in (("evaluation", evaluation), ("duplicatescan", scan)):
        url = reverse("cancel-task", args=[name, task.pk])
        assert url in as_owner.get(reverse("status")).text
        assert "Cancelled." in as_owner.post(url, follow=True).text
        again = as_owner.post(url, follow=True).text
        assert "had already ended" in again
        assert reverse("retry-task", args=[name, task.pk]) in again
    run_tasks()
    for url in (evaluation.get_absolute_url(), reverse("duplicates", args=[filled.pk])):
        assert "Cancelled." in as_owner.get(url).text


def test_a_failed_task_is_listed_with_its_error_and_can_be_retried(as_owner, filled):
    scan = duplicates.start(filled)
    DuplicateScan.objects.update(state="failed", error="It <b>broke</b>.")
    assert "It &lt;b&gt;broke" in as_owner.get(reverse("status")).text
    [listed] = as_owner.get(reverse("api-tasks")).json()["results"]
    assert (listed["subject"], listed["status"]["error"]) == ("Samples", "It <b>broke</b>.")
    as_owner.post(reverse("api-task", args=[listed["type"], listed["id"]]))
    run_tasks()
    scan.refresh_from_db()
    assert scan.state == "ready"


def test_a_task_that_is_not_there_is_not_found(as_owner):
    for name, pk in (("export", "no uuid"), ("evaluation", "x"), ("evaluation", 9), ("user", 1)):
        assert as_owner.delete(reverse("api-task", args=[name, pk])).status_code == 404


def test_asking_again_joins_the_work_that_is_under_way(as_owner, filled):
    first = evaluations.start(filled, ["radon-gabor"])
    as_owner.post(reverse("cancel-task", args=["evaluation", first.pk]))
    second = evaluations.start(filled, ["radon-gabor"])
    as_owner.post(reverse("retry-task", args=["evaluation", first.pk]))
    assert evaluations.start(filled, ["radon-gabor"]) in (first, second)
    assert duplicates.start(filled).request_count == duplicates.start(filled).request_count
