"""The version of the pickled formats. docs/api.md lists what each stores."""

VERSION = 1


def check_version(version: int) -> None:
    """Refuse what a later release stored, rather than misread it."""
    if version != VERSION:
        raise ValueError(
            f"this pickle has format version {version}, but this fastfit reads version {VERSION}; "
            "upgrade fastfit"
        )
