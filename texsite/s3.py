"""Files on an S3-compatible server."""

from tempfile import NamedTemporaryFile
from typing import Any

from botocore.exceptions import ClientError
from django.conf import settings
from django.core.files import File
from storages.backends import s3


class S3Storage(s3.S3Storage):  # type: ignore[misc]
    """Opens a local copy: GDAL needs a path, and a large scan must not be held in memory."""

    def _open(self, name: str, mode: str = "rb") -> File[Any]:
        copy = NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        try:
            self.bucket.download_fileobj(
                self._normalize_name(name), copy, Config=self.transfer_config
            )
        except ClientError as error:
            copy.close()
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                raise FileNotFoundError(name) from error
            raise
        copy.seek(0)
        return File(copy)
