"""Posts the news to a webhook. Its URL is a secret, so nothing here stores or repeats it."""

import html
import json
import re
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from twyman.errors import InputError
from twyman.running.files import replacing
from twyman.running.news import State, changes
from twyman.running.summary import Row

OUTBOX_NAME = "outbox.json"
_SECONDS = 20
_LONGEST_LINE = 600
_LINES_IN_A_POST = 40  # within the 40,000 characters at which Slack cuts a message


class Outbox:
    """Remembers what it last saw, so news from a killed run, or one without a URL, is not lost."""

    def __init__(self, url: str, folder: Path, published: State) -> None:
        if not re.fullmatch(r"https?://[\w.:\[\]-]+([/?][!-~]*)?", url := url.strip()):
            raise InputError("--notify: give a webhook's URL, such as https://example.com/hook.")
        self._url, self._path = url, folder / OUTBOX_NAME
        self._seen = published
        self._unsent: list[Row] = []
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            stored = json.loads(self._path.read_bytes())
            self._seen, self._unsent = stored["seen"], stored["unsent"]
        self._save()

    def deliver(self, now: State) -> str:
        """Gives `sent`, `no_news`, or why the post failed."""
        self._seen, self._unsent = now, self._unsent + changes(self._seen, now)
        self._save()
        if not self._unsent:
            return "no_news"
        while self._unsent:
            if failure := _post(self._url, self._unsent[:_LINES_IN_A_POST]):
                return f"failed: {failure}"
            del self._unsent[:_LINES_IN_A_POST]
            self._save()
        return "sent"

    def _save(self) -> None:
        with replacing(self._path) as draft:
            draft.write_text(json.dumps({"seen": self._seen, "unsent": self._unsent}))


class _NoRedirects(HTTPRedirectHandler):
    """Following one would drop the message, and look like success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(url: str, news: list[Row]) -> str | None:
    text = "\n".join(["News from Twyman:", *map(_line, news)])
    body = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    try:
        request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        build_opener(_NoRedirects).open(request, timeout=_SECONDS).close()
    except HTTPError as error:
        error.close()
        return f"the server answered {error.code}"
    except (OSError, HTTPException, ValueError) as error:  # their words may quote the URL
        return f"no answer ({type(getattr(error, 'reason', error)).__name__})"
    return None


def _line(change: Row) -> str:
    """Slack reads <...> as a link or a mention, and its look-alikes a bare @name."""
    words = " ".join(f"{change['headline']} {change['message'] or ''}".split())
    words = words if len(words) <= _LONGEST_LINE else f"{words[:_LONGEST_LINE]}..."
    return "• " + html.escape(words, quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")
