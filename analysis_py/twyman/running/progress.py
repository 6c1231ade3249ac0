from collections.abc import Callable

# Called with a finished model's name, how many are done and how many there are.
OnProgress = Callable[[str, int, int], None]


def ignore_progress(model: str, done: int, total: int) -> None:
    return
