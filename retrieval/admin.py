from collections.abc import Iterable
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth import admin as _registers_users  # noqa: F401
from django.contrib.auth.models import Group
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from retrieval.models import Collection, Image
from retrieval.services.catalogue import collections, duplicates, images
from retrieval.services.indexing import feature_sets
from retrieval.templatetags.texsite import picture_url

admin.site.unregister(Group)  # Teams take their place.
admin.site.site_header = admin.site.site_title = "Texsite admin"
admin.site.index_title = "Manage the site"

_THUMBNAIL = '<img src="{}" alt="" width="48" height="48" class="thumbnail" loading="lazy"> '


class _ByKeys(Paginator):  # type: ignore[type-arg]
    """Skips to a page along the ids alone, from the nearer end, and loads only that page's rows."""

    def page(self, number: int | str) -> Any:
        rows, number = cast(QuerySet[Any], self.object_list), self.validate_number(number)
        start, ids = (number - 1) * self.per_page, rows.values_list("pk", flat=True)
        end = min(start + self.per_page, self.count)
        from_the_end = start > self.count // 2
        ids = (
            ids.reverse()[self.count - end : self.count - start] if from_the_end else ids[start:end]
        )
        return Page(rows.filter(pk__in=list(ids)), number, self)


class _LibraryAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Changes go through the services, which keep counts, logs and indexes in step."""

    actions = ["extract_again", "retry_failed"]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    paginator = _ByKeys
    list_per_page = 50

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """All staff manage the library, here as on the site's own pages."""
        return request.user.is_staff

    has_add_permission = has_change_permission = has_delete_permission = has_module_permission

    def images_of(self, selected: QuerySet[Any]) -> QuerySet[Image]:
        return selected

    @admin.action(description="Extract features again", permissions=["change"])
    def extract_again(self, request: HttpRequest, selected: QuerySet[Any]) -> None:
        self._report(request, images.extract_again(self.images_of(selected)))

    @admin.action(description="Retry failed images", permissions=["change"])
    def retry_failed(self, request: HttpRequest, selected: QuerySet[Any]) -> None:
        self._report(request, images.retry(self.images_of(selected)))

    def get_deleted_objects(
        self, objs: Iterable[Any], request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """A summary: Django's own listing would load every feature row."""
        chosen = self.model.objects.filter(pk__in=[obj.pk for obj in objs])
        return [str(obj) for obj in objs], {"images": self.images_of(chosen).count()}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def _report(self, request: HttpRequest, count: int) -> None:
        self.message_user(request, f"{count} image{pluralize(count)} queued.")


@admin.register(Collection)
class CollectionAdmin(_LibraryAdmin):
    list_display = [
        "name",
        "preview",
        "method",
        "image_list",
        "pending_count",
        "failed_count",
        "state",
    ]
    search_fields = ["name"]
    fields = ["name", "description", "method"]

    def images_of(self, selected: QuerySet[Any]) -> QuerySet[Image]:
        return Image.objects.filter(collection__in=selected)

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        collections.save(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Collection]) -> None:
        for collection in queryset:
            collections.delete(collection)

    def preview(self, collection: Collection) -> str:
        newest = collection.newest_images()[:4]
        return format_html_join("", _THUMBNAIL, ((picture_url(image),) for image in newest))

    @admin.display(description="ready", ordering="ready_count")
    def image_list(self, collection: Collection) -> str:
        url = f"{reverse('admin:retrieval_image_changelist')}?collection__id__exact={collection.pk}"
        return format_html('<a href="{}">{}</a>', url, f"{collection.ready_count:,}")

    def state(self, collection: Collection) -> str:
        progress = feature_sets.progress(collection)
        if progress.left:
            return f"Indexing, {progress.done / progress.total:.0%}"
        if collection.failed_count:
            return "Partly failed" if progress.total else "Failed"
        return "Ready" if progress.total else "Empty"


@admin.register(Image)
class ImageAdmin(_LibraryAdmin):
    list_display = ["thumbnail", "path", "collection", "state", "error", "uploader", "created_at"]
    list_display_links = ["thumbnail", "path"]
    list_filter = ["state", "collection"]
    list_select_related = ["original", "collection", "uploader"]
    search_fields = ["path"]
    fields = readonly_fields = (
        "thumbnail",
        "path",
        "collection",
        "state",
        "error",
        *Image.MEASURES,
    )

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Image, form: Any, change: bool) -> None:
        """Nothing here is editable, and saving the row could undo a worker's change."""

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Image]) -> None:
        for image in queryset.exclude(tags=None, metadata={}):
            duplicates.delete_image(image)
        images.delete(queryset)

    def thumbnail(self, image: Image) -> str:
        ready = image.state == Image.State.READY
        return format_html(_THUMBNAIL, picture_url(image)) if ready else "-"
