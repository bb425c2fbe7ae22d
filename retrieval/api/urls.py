from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import TemplateView
from drf_spectacular.renderers import OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView

from retrieval.api import (
    archives,
    collections,
    exports,
    groups,
    images,
    labels,
    partitions,
    reports,
    searches,
    selections,
    shares,
    surveys,
    tasks,
)
from retrieval.api import schema as _registers_the_token_scheme  # noqa: F401
from retrieval.api.base import View, error_body

ROUTES: dict[str, tuple[str, type[View]]] = {
    "me": ("me/", collections.Me),
    "collections": ("collections/", collections.CollectionList),
    "collection": ("collections/<int:pk>/", collections.CollectionDetail),
    "progress": ("collections/<int:pk>/progress/", collections.Progress),
    "retry": ("collections/<int:pk>/retry/", collections.Retry),
    "grants": ("collections/<int:pk>/grants/", collections.GrantList),
    "grant": ("collections/<int:pk>/grants/<int:grant_id>/", collections.GrantDetail),
    "duplicates": ("collections/<int:pk>/duplicates/", collections.Duplicates),
    "links": ("collections/<int:pk>/links/", archives.LinkList),
    "link": ("collections/<int:pk>/links/<int:link_id>/", archives.LinkDetail),
    "missing": ("collections/<int:pk>/links/<int:link_id>/missing/", archives.MissingImages),
    "fields": ("collections/<int:pk>/fields/", archives.FieldList),
    "field": ("collections/<int:pk>/fields/<int:column_id>/", archives.FieldDetail),
    "sheets": ("collections/<int:pk>/sheets/", archives.SheetList),
    "sheet": ("sheets/<uuid:pk>/", archives.SheetDetail),
    "masks": ("collections/<int:pk>/masks/", archives.MaskList),
    "images": ("collections/<int:pk>/images/", images.ImageList),
    "folders": ("collections/<int:pk>/folders/", selections.FolderList),
    "collection-tags": ("collections/<int:pk>/tags/", selections.TagList),
    "selection": ("collections/<int:pk>/selection/", selections.Action),
    "selection-zip": ("collections/<int:pk>/selection/zip/", selections.Archive),
    "labeller": ("collections/<int:pk>/labeller/", labels.LabellerDetail),
    "label-check": ("collections/<int:pk>/labeller/check/", labels.Check),
    "suggestions": ("collections/<int:pk>/labels/", labels.LabelList),
    "labels-csv": ("collections/<int:pk>/labels/csv/", labels.LabelsTable),
    "counts-csv": ("collections/<int:pk>/labels/counts/csv/", labels.CountsTable),
    "grouping": ("collections/<int:pk>/grouping/", groups.GroupingDetail),
    "groups": ("collections/<int:pk>/grouping/groups/", groups.GroupList),
    "places": ("collections/<int:pk>/grouping/places/", groups.PlaceList),
    "refused": ("collections/<int:pk>/refused/", images.RefusedFiles),
    "pixel-size": ("collections/<int:pk>/pixel-size/", images.PixelSize),
    "uploads": ("collections/<int:pk>/uploads/", images.UploadList),
    "upload": ("uploads/<uuid:pk>/", images.UploadDetail),
    "image": ("images/<int:pk>/", images.ImageDetail),
    "image-fields": ("images/<int:pk>/fields/", images.ImageFields),
    "original": ("images/<int:pk>/original/", images.Original),
    "picture": ("images/<int:pk>/pictures/<rendition>/", images.Picture),
    "tags": ("tags/", images.Tags),
    "searches": ("searches/", searches.SearchList),
    "search": ("searches/<uuid:pk>/", searches.SearchDetail),
    "refine": ("searches/<uuid:pk>/refine/", searches.Refine),
    "results": ("searches/<uuid:pk>/results/", searches.ResultList),
    "result": ("searches/<uuid:pk>/results/<int:rank>/", searches.ResultDetail),
    "heat": ("searches/<uuid:pk>/results/<int:rank>/heat/", searches.Heat),
    "search-csv": ("searches/<uuid:pk>/csv/", searches.Spreadsheet),
    "search-zip": ("searches/<uuid:pk>/zip/", searches.Archive),
    "partitions": ("partitions/", partitions.PartitionList),
    "partition": ("partitions/<uuid:pk>/", partitions.PartitionDetail),
    "plan": ("partitions/<uuid:pk>/plan/", partitions.Plan),
    "labels": ("partitions/<uuid:pk>/labels/", partitions.Labels),
    "ignored-areas": ("partitions/<uuid:pk>/ignored-areas/", partitions.IgnoredAreas),
    "preparation": ("partitions/<uuid:pk>/preparation/", partitions.Preparing),
    "tile": (
        "partitions/<uuid:pk>/tiles/<layer>/<int:level>/<int:column>/<int:row>/",
        partitions.Tile,
    ),
    "save-classes": ("partitions/<uuid:pk>/class-sets/", surveys.SaveClasses),
    "import-classes": ("collections/<int:pk>/class-sets/", surveys.ImportClasses),
    "class-sets": ("class-sets/", surveys.ClassSetList),
    "class-set": ("class-sets/<int:pk>/", surveys.ClassSetDetail),
    "class-set-file": ("class-sets/<int:pk>/file/", surveys.ClassSetFile),
    "new-survey": ("class-sets/<int:pk>/surveys/", surveys.StartSurvey),
    "survey": ("surveys/<uuid:pk>/", surveys.SurveyDetail),
    "survey-csv": ("surveys/<uuid:pk>/csv/", surveys.Areas),
    "report": ("reports/<uuid:pk>/", reports.Report),
    "assessments": ("reports/<uuid:pk>/checks/", reports.AssessmentList),
    "assessment": ("checks/<uuid:pk>/", reports.AssessmentDetail),
    "points": ("checks/<uuid:pk>/points/", reports.PointList),
    "point": ("checks/<uuid:pk>/points/<int:number>/", reports.PointDetail),
    "point-picture": ("checks/<uuid:pk>/points/<int:number>/<view>/", reports.PointPicture),
    "export-partition": ("partitions/<uuid:pk>/exports/", exports.ExportPartition),
    "export-survey": ("surveys/<uuid:pk>/exports/", exports.ExportSurvey),
    "export": ("exports/<uuid:pk>/", exports.ExportDetail),
    "export-file": ("exports/<uuid:pk>/file/", exports.ExportFile),
    "shares": ("shares/", shares.ShareList),
    "share": ("shares/<int:pk>/", shares.ShareDetail),
    "shared-results": ("shares/<int:pk>/results/", shares.SharedResultList),
    "comments": ("shares/<int:pk>/comments/", shares.CommentList),
    "comment": ("comments/<int:pk>/", shares.CommentDetail),
    "tasks": ("tasks/", tasks.TaskList),
    "task": ("tasks/<str:type_name>/<str:pk>/", tasks.TaskDetail),
}


@csrf_exempt
@login_not_required
def unknown(request: HttpRequest) -> JsonResponse:
    message = "There is no such address. They end in a slash, and /api/docs/ lists them."
    return JsonResponse(error_body(404, message), status=404)


reference = login_not_required(TemplateView.as_view(template_name="api/reference.html"))
urlpatterns = [
    *(path(f"v1/{at}", view.as_view(), name=f"api-{name}") for name, (at, view) in ROUTES.items()),
    path(
        "schema/",
        SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2]),
        name="api-schema",
    ),
    path("docs/", reference, name="api-reference"),
    re_path("^v1/", unknown, name="api-unknown"),
]
