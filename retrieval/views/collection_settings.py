"""A manager's settings for a collection."""

from typing import Any

from django.conf import settings as django_settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.models import Collection, Role
from retrieval.services.catalogue import collections, links
from retrieval.services.indexing import changes
from retrieval.services.people import accounts
from retrieval.views.base import Request, cleaned, visible_collection
from retrieval.views.forms import SettingsForm
from retrieval.views.people_forms import GrantForm


def settings(request: Request, pk: int) -> HttpResponse:
    collection = managed(request, pk)
    form = SettingsForm(collection)
    if request.method == "POST":
        try:
            with changes.lock_collection(pk) as collection:
                form = SettingsForm(collection, request.POST)
                cleaned(form)
                collections.change(collection, **form.changes())
        except (ConflictError, InvalidRequestError) as error:
            messages.error(request, str(error))
            form = SettingsForm(collection, form.rebased())
        else:
            messages.success(request, "The settings have been saved.")
            return redirect("collection-settings", pk)
    context = {
        "form": form,
        "grants": collection.grants.select_related("user", "team"),
        "link_roots": django_settings.LINK_ROOTS,
        "grant_form": GrantForm(),
        **links_of(collection),
    }
    return render(request, "collections/settings.html", context)


@require_POST
def set_method(request: Request, pk: int) -> HttpResponse:
    collection = managed(request, pk)
    collections.set_method(collection, request.POST.get("method", ""))
    messages.success(request, f"{collection.get_method_display()} is now the main method.")
    return redirect(collection)


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    collection = managed(request, pk)
    messages.success(request, f"“{collection}” was deleted.")
    collections.delete(collection)
    return redirect("home")


@require_POST
def grant(request: Request, pk: int) -> HttpResponse:
    accounts.grant(managed(request, pk), **cleaned(GrantForm(request.POST)))
    return _back(request, pk)


@require_POST
def revoke(request: Request, pk: int, grant_pk: int) -> HttpResponse:
    get_object_or_404(managed(request, pk).grants.all(), pk=grant_pk).delete()
    return _back(request, pk)


def links_of(collection: Collection) -> dict[str, Any]:
    shown = [(one, links.missing_images(one)) for one in collection.linked_folders.all()]
    return {"collection": collection, "links": shown, "grace_days": links.MISSING_GRACE.days}


def managed(request: Request, pk: int) -> Collection:
    return visible_collection(request, pk, Role.MANAGER)


def _back(request: Request, pk: int) -> HttpResponse:
    """To the settings, unless the person has just given up their own role."""
    still = access.collections(request.user, Role.MANAGER).filter(pk=pk).exists()
    return redirect("collection-settings", pk) if still else redirect("home")
