from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    # The admin's own form would not be throttled.
    path("admin/login/", RedirectView.as_view(pattern_name="sign-in", query_string=True)),
    path("api/", include("retrieval.api.urls")),
    path("admin/", admin.site.urls),
    path("", include("retrieval.urls")),
]
