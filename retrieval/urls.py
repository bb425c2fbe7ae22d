from django.contrib.auth import views as auth
from django.urls import path

from retrieval.views import accounts, collections, evaluations, images, searches

urlpatterns = [
    path("", collections.home, name="home"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("welcome/<token>/", accounts.welcome, name="welcome"),
    path("demo/", collections.install_demo, name="demo"),
    path("collections/new/", collections.create, name="new-collection"),
    path("collections/<int:pk>/", collections.detail, name="collection"),
    path("collections/<int:pk>/grid/", collections.grid, name="collection-grid"),
    path("collections/<int:pk>/status/", collections.status, name="collection-status"),
    path("collections/<int:pk>/upload/", collections.upload, name="upload"),
    path("collections/<int:pk>/failed/retry/", collections.retry_failed, name="retry-failed"),
    path("collections/<int:pk>/failed/remove/", collections.remove_failed, name="remove-failed"),
    path("collections/<int:pk>/search/", searches.by_file, name="search-by-file"),
    path("collections/<int:pk>/method/", collections.set_method, name="set-method"),
    path("collections/<int:pk>/evaluations/", evaluations.start, name="evaluations"),
    path("evaluations/<int:pk>/", evaluations.detail, name="evaluation"),
    path("images/<int:pk>/", images.detail, name="image"),
    path("images/<int:pk>/<rendition>.jpg", images.rendition, name="image-rendition"),
    path("images/<int:pk>/original/", images.download, name="image-original"),
    path("images/<int:pk>/delete/", images.delete, name="delete-image"),
    path("images/<int:pk>/search/", searches.by_image, name="search-by-image"),
    path("searches/<uuid:pk>/", searches.detail, name="search"),
    path("searches/<uuid:pk>/query.jpg", searches.query_picture, name="search-query"),
    path("searches/<uuid:pk>/results/", searches.results, name="search-results"),
    path("searches/<uuid:pk>/status/", searches.status, name="search-status"),
    path("searches/<uuid:pk>/tiles/<int:image_pk>/", searches.tiles, name="search-tiles"),
    path("searches/<uuid:pk>/again/", searches.again, name="search-again"),
]
