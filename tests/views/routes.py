"""Every route, who may use it, and its address in the `world`."""

from django.urls import URLResolver, get_resolver, reverse

ANYONE = {"admin", "owner", "teammate", "stranger", "signed out"}
SIGNED_IN = ANYONE - {"signed out"}
VIEWERS = {"admin", "owner", "teammate"}
MANAGERS = CONTRIBUTORS = {"admin", "owner"}
TEAM = {"owner", "teammate"}
OWNER = {"owner"}
ADMIN = {"admin"}

# Who is let in, and what each route's id names.
RULES = [
    (ANYONE, None, "health sign-in welcome join reset api-schema api-reference"),
    (set(), None, "api-unknown"),
    (SIGNED_IN, None, "home sign-out account issue-token searches shares"),
    (SIGNED_IN, None, "api-me api-collections api-tags api-searches api-partitions"),
    (SIGNED_IN, None, "api-class-sets api-shares"),
    (ADMIN, None, "status demo new-collection people invite new-team api-tasks"),
    (ADMIN, "export", "cancel-task retry-task api-task"),
    (ADMIN, "stranger", "reset-link set-standing"),
    (ADMIN, "token", "revoke-any-token"),
    (ADMIN, "invitation", "withdraw"),
    (ADMIN, "team", "save-team delete-team"),
    (OWNER, "token", "revoke-token"),
    (VIEWERS, "collection", "collection collection-grid collection-status search-by-file maps"),
    (VIEWERS, "collection", "evaluations duplicates scan-duplicates"),
    (VIEWERS, "collection", "api-collection api-progress api-images api-duplicates"),
    (CONTRIBUTORS, "collection", "upload begin-upload retry-failed remove-failed"),
    (CONTRIBUTORS, "collection", "delete-duplicates api-uploads api-retry"),
    (MANAGERS, "collection", "set-method collection-settings delete-collection grant ungrant"),
    (MANAGERS, "collection", "api-grants api-grant"),
    (ADMIN, "collection", "link unlink"),
    (MANAGERS, "collection", "link-status rescan unfield unmask api-links api-link api-field"),
    (MANAGERS, "collection", "api-masks api-missing"),
    (CONTRIBUTORS, "collection", "refused-files dismiss-refused api-refused"),
    (CONTRIBUTORS, "collection", "fields api-sheets"),
    (VIEWERS, "collection", "api-fields"),
    (VIEWERS, "collection", "collection-sidebar zip-selected search-selected api-selection-zip"),
    (VIEWERS, "collection", "api-folders api-collection-tags"),
    (CONTRIBUTORS, "collection", "tags tag-selected move-selected delete-selected api-selection"),
    (CONTRIBUTORS, "image", "edit-fields api-image-fields"),
    (VIEWERS, "collection", "labels label-status label-check labels-csv counts-csv api-labeller"),
    (VIEWERS, "collection", "api-suggestions api-label-check api-labels-csv api-counts-csv"),
    (CONTRIBUTORS, "collection", "label-setup decide-labels accept-sure name-group"),
    (VIEWERS, "collection", "groups start-grouping edit-groups group likeness-map map-points"),
    (VIEWERS, "collection", "retry-labels api-grouping api-groups api-places"),
    (OWNER, "sheet", "sheet api-sheet"),
    (MANAGERS, "image", "mask"),
    (VIEWERS, "image", "image image-rendition image-original search-by-image new-partition"),
    (VIEWERS, "image", "api-image api-original api-picture"),
    (CONTRIBUTORS, "image", "delete-image tag-image"),
    (CONTRIBUTORS, "image", "image-scale keep-collar"),
    (CONTRIBUTORS, "collection", "api-pixel-size"),
    (MANAGERS, "collection", "field-kind"),
    (VIEWERS, "evaluation", "evaluation"),
    (OWNER, "upload", "upload-chunk api-upload"),
    (OWNER, "search", "search search-again search-status example search-results result match heat"),
    (OWNER, "search", "name-search delete-search tag-results search-csv search-zip share-search"),
    (OWNER, "search", "api-search api-refine api-results api-result api-heat"),
    (OWNER, "search", "api-search-csv api-search-zip"),
    (OWNER, "partition", "partition change-partition cancel-partition retry-partition tile"),
    (OWNER, "partition", "delete-partition save-classes new-export share-partition"),
    (OWNER, "partition", "api-partition api-plan api-preparation api-tile api-save-classes"),
    (OWNER, "partition", "api-export-partition api-labels api-ignored-areas"),
    (OWNER, "partition", "latest-plan read-labels renew-mask"),
    (OWNER, "class_set", "new-survey delete-classes api-class-set api-new-survey"),
    (OWNER, "survey", "survey cancel-survey retry-survey delete-survey survey-csv survey-map"),
    (OWNER, "partition", "report configure-report measure-particles retry-report map-picture"),
    (OWNER, "partition", "new-assessment api-report api-assessments"),
    (OWNER, "assessment", "assessment retry-assessment delete-assessment"),
    (OWNER, "assessment", "api-assessment api-points"),
    (OWNER, "point", "check-point point-picture api-point api-point-picture"),
    (OWNER, "class_set", "export-classes api-class-set-file"),
    (VIEWERS, "collection", "import-classes api-import-classes"),
    (OWNER, "survey", "api-survey api-survey-csv api-export-survey take-new-images"),
    (OWNER, "export", "export export-file api-export api-export-file"),
    (TEAM, "share", "shared comment shared-example shared-picture shared-original"),
    (TEAM, "share", "api-share api-shared-results api-comments"),
    (TEAM, "shared_map", "shared-tile"),
    (OWNER, "share", "revoke-share"),
    (OWNER, "comment", "delete-comment api-comment"),
]
BY_ROUTE = {name: (who, thing) for who, thing, names in RULES for name in names.split()}
# Where one method of a route needs more than the route does.
BY_METHOD = {
    ("api-collections", "POST"): ADMIN,
    ("api-collection", "PATCH"): MANAGERS,
    ("api-collection", "DELETE"): MANAGERS,
    ("api-images", "POST"): CONTRIBUTORS,
    ("api-image", "DELETE"): CONTRIBUTORS,
    ("api-image", "PATCH"): CONTRIBUTORS,
    ("api-collection-tags", "PATCH"): CONTRIBUTORS,
    ("api-labeller", "PUT"): CONTRIBUTORS,
    ("api-suggestions", "POST"): CONTRIBUTORS,
    ("api-links", "POST"): ADMIN,
    ("api-link", "DELETE"): ADMIN,
    ("api-share", "DELETE"): OWNER,
}
PARTS = ("grant", "link", "column", "mask")
ANY_OTHER = {
    "rendition": "thumbnail",
    "kind": "crop",
    "layer": "image",
    "rank": 1,
    "place": 1,
    "name": "image",
    "view": "near",
    "type_name": "export",
}


def routes(patterns, prefix=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, f"{prefix}{entry.pattern}")
        else:
            yield f"{prefix}{entry.pattern}", entry


ROUTES = list(routes(get_resolver().url_patterns))
OURS = [entry for route, entry in ROUTES if not route.startswith("admin/")]


def address(entry, thing, world):
    if entry.name == "api-unknown":
        return "/api/v1/nothing"
    known = ANY_OTHER | {
        "pk": getattr(thing, "pk", None),
        "token": getattr(thing, "token", world.secret),
        "number": getattr(thing, "number", 0),
        **{f"{name}_{end}": getattr(world, name).pk for name in PARTS for end in ("pk", "id")},
    }
    return reverse(
        entry.name, kwargs={name: known.get(name, 0) for name in entry.pattern.converters}
    )
