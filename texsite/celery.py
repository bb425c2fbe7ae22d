import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "texsite.settings")
app = Celery("texsite", include=["retrieval.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
