"""`twyman schema`."""


def schema() -> None:
    """Print the JSON Schema of twyman.yml, for editors."""
    import json

    from twyman.definitions.json_schema import editor_schema

    print(json.dumps(editor_schema(), indent=2))
