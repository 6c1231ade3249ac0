"""Takes the cells that an engine quoted in its errors out of dbt's log."""

from pathlib import Path

from twyman.sources.context import without_cells


def scrub_log(log: Path, messages: list[str]) -> None:
    """Each message is dbt's heading, then the engine's own words, which the log indents."""
    if not messages or not log.is_file():
        return
    kept: dict[str, str] = {}
    for message in messages:
        words = message.partition("\n")[2].strip()
        kept |= dict.fromkeys(filter(None, map(str.strip, words.splitlines())), "")
        kept[words.partition("\n")[0].strip()] = f"  {without_cells(Exception(words))}\n"
    kept.pop("", None)
    lines = log.read_text("utf-8", "replace").splitlines(keepends=True)
    log.write_text("".join(kept.get(line.strip(), line) for line in lines), "utf-8")
