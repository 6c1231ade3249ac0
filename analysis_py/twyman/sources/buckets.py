"""Objects at s3:// and gs://. DuckDB reads copies of them, so it never holds a credential."""

import glob
import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twyman.errors import InputError
from twyman.sources.context import Context
from twyman.sources.copies import Copies, DataFile, below

# Only with this set may a cloud machine's metadata service be asked for its role's credentials.
_MACHINE_ROLE = "TWYMAN_MACHINE_ROLE"
_VERSION_KEYS = ("size", "ETag", "LastModified", "etag", "generation")
_DOWNLOADS_AT_ONCE = 8


def fetch(
    context: Context, url: str, copies: Copies, is_data: Callable[[Context, Path, Path], bool]
) -> list[DataFile]:
    """Copies of the objects that a name, a prefix or a glob covers. Unchanged ones are kept."""
    scheme, _, pattern = url.partition("://")
    top = Path("/", f"{scheme}:")
    with _explained(context, url, scheme):
        store = _s3() if scheme == "s3" else _gcs()
        objects: dict[str, Any] = {}
        for match, about in _matches(store, pattern.rstrip("/")).items():
            if about["type"] == "file" and not match.endswith("/"):
                objects |= {} if Path(match).name.startswith("_SUCCESS") else {match: about}
                continue
            for key, about in store.find(match, detail=True).items():
                if not key.endswith("/") and is_data(context, below(top, key), below(top, match)):
                    objects[key] = about
        if not objects:
            raise context.error("path", f"no data file matches {url}.")

        def download(key: str) -> DataFile:
            origin, version = below(top, key), [key, *map(objects[key].get, _VERSION_KEYS)]
            return DataFile(
                origin, copies.file(origin, version, lambda to: store.get_file(key, str(to)))
            )

        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            return list(pool.map(download, objects))


def _matches(store: Any, pattern: str) -> dict[str, Any]:
    if glob.has_magic(pattern):
        return dict(store.glob(pattern, detail=True))
    return {pattern: store.info(pattern)}


def _may_use_machine_role() -> bool:
    return os.environ.get(_MACHINE_ROLE, "").lower() in ("1", "true")


def _s3() -> Any:
    from aiobotocore.session import AioSession
    from s3fs import S3FileSystem

    session = AioSession()
    if not _may_use_machine_role():
        for provider in ("container-role", "iam-role"):
            session.get_component("credential_provider").remove(provider)
    return S3FileSystem(session=session, skip_instance_cache=True)


def _gcs() -> Any:
    # Its usage reports probe the metadata service, and tell Google what they found.
    os.environ["GCSFS_NO_TELEMETRY"] = "true"
    # The package's default class also calls Google's control service, which needs more rights.
    from gcsfs.core import GCSFileSystem

    logging.getLogger("gcsfs").setLevel(logging.CRITICAL)  # it logs failed requests whole
    gcloud = Path(os.environ.get("CLOUDSDK_CONFIG", "~/.config/gcloud")).expanduser()
    login = gcloud / "application_default_credentials.json"
    token: Any = "cloud" if _may_use_machine_role() else "anon"
    if file := os.environ.get("GOOGLE_APPLICATION_CREDENTIALS") or (login.is_file() and login):
        from google.auth import load_credentials_from_file

        scope = "https://www.googleapis.com/auth/devstorage.read_only"
        token, _ = load_credentials_from_file(str(file), scopes=[scope])
    return GCSFileSystem(token=token, access="read_only", skip_instance_cache=True)


@contextmanager
def _explained(context: Context, url: str, scheme: str) -> Iterator[None]:
    """The libraries' own messages can quote a key or a signed address, so none is passed on."""
    try:
        yield
    except InputError:
        raise
    except ImportError:
        problem = f"{url} needs Twyman's `{scheme}` extra, which is not installed."
        raise context.error("path", problem) from None
    except FileNotFoundError:
        raise context.error("path", f"no data file matches {url}.") from None
    except Exception as error:
        number = error.errno if isinstance(error, OSError) else None
        cause = os.strerror(number) if isinstance(number, int) else type(error).__name__
        raise context.error(
            "path",
            f"cannot read {url} ({cause}). Check the credentials and the endpoint in the "
            f"environment. To use a cloud machine's own role, set {_MACHINE_ROLE}=true.",
        ) from None
