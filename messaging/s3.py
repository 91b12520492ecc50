"""django-storages' S3 storage, with defaults for a server that has callers waiting. `PORTAL_STORAGE` leads here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends import s3

from portal import limits

# boto3's own are five tries of a minute each.
_PATIENCE = Config(connect_timeout=4, read_timeout=4, retries={"mode": "standard", "total_max_attempts": 2})
_IN_MEMORY_BYTES = 1024 * 1024


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise OSError(f"S3 answered {error.response.get('Error', {}).get('Code')}") from error
    except (BotoCoreError, Boto3Error) as error:
        raise OSError(f"S3 cannot be used ({type(error).__name__})") from error


class S3Storage(s3.S3Storage):
    """It fails as a disk does, with an `OSError`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.client_config: Config = _PATIENCE.merge(self.client_config)
        self.max_memory_size: int = self.max_memory_size or _IN_MEMORY_BYTES

    def get_default_settings(self) -> dict[str, Any]:
        defaults: dict[str, Any] = super().get_default_settings()
        # One request for a file, so that a failed upload leaves no parts behind.
        whole = TransferConfig(multipart_threshold=limits.FILE_BYTES + 1, use_threads=False, num_download_attempts=1)
        return defaults | {"transfer_config": defaults["transfer_config"] or whole}

    @_as_os_errors()
    def _open(self, name: str, mode: str = "rb") -> File:
        content: File = super()._open(name, mode)
        return content.open()  # This fetches it, which would otherwise fail at the first read.

    @_as_os_errors()
    def _save(self, name: str, content: File) -> str:
        return str(super()._save(name, content))

    @_as_os_errors()
    def exists(self, name: str) -> bool:
        return bool(super().exists(name))

    @_as_os_errors()
    def delete(self, name: str) -> None:
        super().delete(name)
