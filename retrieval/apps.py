from django.apps import AppConfig


class RetrievalConfig(AppConfig):
    name = "retrieval"
    verbose_name = "Library"

    def ready(self) -> None:
        from retrieval.services.people import credentials as _connects_its_receiver  # noqa: F401
