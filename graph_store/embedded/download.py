"""Fetches pinned jars from a Maven repository. A file gets its name only once its SHA-256 is right."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from threading import Event

import httpx
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from graph_store.embedded.pins import Artifact, Pins
from graph_store.errors import SetupError

THREADS = 8
PAUSES_BEFORE_ATTEMPTS = (0, 0.2, 1)
TIMEOUT = httpx.Timeout(30, connect=5)


class _WrongContent(Exception):
    pass


def download(pins: Pins, maven_url: str | None, folder: Path) -> None:
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    abandoned = Event()
    with (
        httpx.Client(base_url=_repository(maven_url), timeout=TIMEOUT, follow_redirects=True) as client,
        Progress(*columns, console=Console(stderr=True)) as progress,
        ThreadPoolExecutor(THREADS) as pool,
    ):
        bar = progress.add_task(f"Fetching {pins.title}", total=sum(each.size for each in pins.artifacts))
        fetcher = _Fetcher(client, folder, partial(progress.advance, bar), abandoned)
        try:
            for fetched in as_completed([pool.submit(fetcher.fetch, each) for each in pins.artifacts]):
                fetched.result()
        except BaseException:
            abandoned.set()
            progress.update(bar, visible=False)
            pool.shutdown(cancel_futures=True)
            raise


def _repository(maven_url: str | None) -> httpx.URL:
    if maven_url is None:
        from jgo.constants import MAVEN_CENTRAL_URL

        return httpx.URL(MAVEN_CENTRAL_URL)
    try:
        return httpx.URL(maven_url)
    except httpx.InvalidURL:
        raise SetupError("GATEWAY_MAVEN_URL is not a URL. Set it to a mirror of Maven Central.") from None


class _Fetcher:
    def __init__(
        self, client: httpx.Client, folder: Path, advance: Callable[[int], None], abandoned: Event
    ) -> None:
        self._client = client
        self._folder = folder
        self._advance = advance
        self._abandoned = abandoned

    def fetch(self, artifact: Artifact) -> None:
        target = self._folder / artifact.path
        target.parent.mkdir(parents=True, exist_ok=True)
        part = target.with_suffix(".part")
        for pause in PAUSES_BEFORE_ATTEMPTS:
            if self._abandoned.wait(pause):
                return
            try:
                self._receive(artifact, part)
                part.replace(target)
                return
            except (httpx.HTTPError, _WrongContent) as error:
                cause = _cause(error)
            finally:
                part.unlink(missing_ok=True)
        mirror = self._client.base_url.copy_with(userinfo=b"")
        raise SetupError(
            f"Cannot fetch {target.name} from {mirror}: {cause}. "
            "Check the network, or set GATEWAY_MAVEN_URL to a mirror of Maven Central."
        )

    def _receive(self, artifact: Artifact, part: Path) -> None:
        digest = hashlib.sha256()
        received = 0
        try:
            with self._client.stream("GET", artifact.path) as response, part.open("wb") as file:
                for chunk in response.raise_for_status().iter_bytes():
                    if received > artifact.size or self._abandoned.is_set():
                        raise _WrongContent
                    file.write(chunk)
                    digest.update(chunk)
                    received += len(chunk)
                    self._advance(len(chunk))
            if digest.hexdigest() != artifact.sha256:
                raise _WrongContent
        except (httpx.HTTPError, _WrongContent):
            self._advance(-received)
            raise


def _cause(error: Exception) -> str:
    if isinstance(error, _WrongContent):
        return "what it sends does not have the pinned SHA-256"
    if isinstance(error, httpx.HTTPStatusError):
        return f"it answers {error.response.status_code} {error.response.reason_phrase}"
    return str(error).rstrip(".") or type(error).__name__
