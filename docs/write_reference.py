"""Write reference.md from the docstrings. Run it after changing one: a test compares the two."""

import inspect
from pathlib import Path

import fastfit as ff

PAGE = Path(__file__).with_name("reference.md")
LEAD = """# Reference

Every function, as `help` shows it. [The API](api.md) gives the rules that all of them follow.
`docs/write_reference.py` writes this page from the docstrings, which also have examples.
"""


def section(name: str) -> str:
    function = getattr(ff, name)
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    text = (inspect.getdoc(function) or "").partition("\nExamples\n")[0].strip()
    return f"\n## {name}\n\n`{name}{bare}`\n\n```text\n{text}\n```\n"


def reference() -> str:
    return LEAD + "".join(section(name) for name in ff.__all__ if name[0].islower())


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
