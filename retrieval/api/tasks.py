"""Background tasks, for admins."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import Serializer, View, lists
from retrieval.api.serializers import TaskSerializer
from retrieval.errors import NotAllowedError
from retrieval.services.background import tasks
from retrieval.services.maintenance import monitoring


class ListedTaskSerializer(Serializer):
    type = serializers.CharField(source="type.name")
    id = serializers.CharField(source="task.pk")
    subject = serializers.CharField(source="task")
    status = TaskSerializer(source="task")


class TaskView(View):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not access.may_monitor(self.user):
            raise NotAllowedError("Only an admin can see the site's tasks.")


class TaskList(TaskView):
    @lists(ListedTaskSerializer, "tasks")
    def get(self, request: Request) -> Response:
        """Of each type: the running and next tasks, and the latest failed or cancelled ones."""
        return self.page(ListedTaskSerializer, monitoring.listed_tasks())


class TaskDetail(TaskView):
    @extend_schema("retry_task", request=None, responses={202: None})
    def post(self, request: Request, type_name: str, pk: str) -> Response:
        """Try a failed or cancelled task again."""
        tasks.retry(monitoring.task_named(type_name, pk))
        return Response(status=202)

    @extend_schema("cancel_task", responses={204: None})
    def delete(self, request: Request, type_name: str, pk: str) -> Response:
        """Cancel a task that is waiting or running."""
        tasks.cancel(monitoring.task_named(type_name, pk))
        return Response(status=204)
