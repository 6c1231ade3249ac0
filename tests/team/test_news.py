import socket

import pytest

from twyman.errors import InputError
from twyman.running.notifying import Outbox


def state(*names):
    fields = {"kind": "decision", "state": "ship", "message": None}
    return {name: fields | {"experiment_id": name, "headline": name} for name in names}


@pytest.fixture
def server(webhook):
    webhook.status, webhook.posts, webhook.requests = 200, [], 0
    return webhook


def test_nothing_is_posted_without_news(server, tmp_path):
    assert Outbox(server.url, tmp_path, state("a")).deliver(state("a")) == "no_news"
    assert server.requests == 0


def test_names_become_neither_mentions_links_nor_lines(server, tmp_path):
    Outbox(server.url, tmp_path, {}).deliver(state("<!channel> &\n<x|y> @here"))

    [post] = server.posts
    assert post["text"].splitlines()[1:] == ["• &lt;!channel&gt; &amp; &lt;x|y&gt; @\u200bhere"]
    assert post["mrkdwn"] is False


@pytest.mark.parametrize("status", [302, 404])
def test_news_outlives_a_refusal_and_is_then_sent_once(server, tmp_path, status):
    server.status = status
    assert Outbox(server.url, tmp_path, {}).deliver(state("brief")).endswith(str(status))
    server.status = 200

    assert Outbox(server.url, tmp_path, state("brief")).deliver({}) == "sent"
    assert Outbox(server.url, tmp_path, {}).deliver({}) == "no_news"
    assert server.requests == 2 and "brief" in server.posts[0]["text"]


def test_a_run_killed_after_publishing_loses_no_news(server, tmp_path):
    Outbox(server.url, tmp_path, state("old"))

    Outbox(server.url, tmp_path, state("old", "new")).deliver(state("old", "new"))
    assert server.posts[0]["text"].splitlines()[1:] == ["• new"]


def test_much_news_is_sent_whole_in_several_posts(server, tmp_path):
    Outbox(server.url, tmp_path, {}).deliver(state(*map(str, range(90))))

    assert [post["text"].count("•") for post in server.posts] == [40, 40, 10]


def test_no_message_repeats_the_url(tmp_path):
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/hush"
        outcome = Outbox(url, tmp_path, {}).deliver(state("a"))
    assert outcome == "failed: no answer (ConnectionRefusedError)"

    with pytest.raises(InputError) as refusal:
        Outbox("services/hush", tmp_path, {})
    assert "hush" not in str(refusal.value)
