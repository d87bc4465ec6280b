"""The command's arguments."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, get_args

import fastfit
from fastfit._inference import METHODS
from fastfit._types import CircleMethod, EllipseMethod, Errors, Radius

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# What `--find` cannot honour.
FIT_ONLY = (
    "method",
    "group_by",
    "weights",
    "sigma_x",
    "sigma_y",
    "through",
    "errors",
    "lags",
    "level",
)


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastfit: error: {message} (see {self.prog} --help)\n")


def radius(text: str) -> Radius:
    if ":" not in text:
        return float(text)
    low, high = (float(bound) if bound else None for bound in text.split(":"))
    return low, high


def point(text: str) -> tuple[float, float]:
    x, y = map(float, text.split(","))
    return x, y


def direction(text: str) -> tuple[float, float, float]:
    x, y, z = map(float, text.split(","))
    return x, y, z


def count(text: str) -> int:
    if int(text) < 0:
        raise ArgumentTypeError("must not be negative")
    return int(text)


def columns(text: str) -> list[str]:
    if text.count(",") not in (1, 2):
        raise ArgumentTypeError("give two names or numbers, such as time,volts; in space, three")
    return text.split(",")


def delimiter(text: str) -> str:
    character = DELIMITER_NAMES.get(text.lower(), text)
    if len(character.encode()) != 1 or character in '"\r\n':
        raise ArgumentTypeError("give one ASCII character, or tab or space")
    return character


def encoding(text: str) -> str:
    try:
        b"0000".decode(text, "replace")
    except LookupError:
        raise ArgumentTypeError(f"{text!r} is not a text encoding that Python knows") from None
    return "utf-8-sig" if codecs.lookup(text).name == "utf-8" else text  # which allows a BOM


class Shape(NamedTuple):
    """A command that calls the library's `fit_NAME`, `fit_NAMEs` and any `find_NAMEs`."""

    about: str
    methods: tuple[str, ...]
    default: str  # of the methods
    options: tuple[str, ...]  # of SHAPE_OPTIONS
    takes_dates: bool = False
    dimensions: tuple[int, ...] = (2,)  # the first is the default; --columns can choose another


SHAPES = {
    "line": Shape(
        "a line, y on x,",
        METHODS,
        "ols",
        ("through", "sigma_x", "sigma_y", "errors", "lags", "level"),
        True,
        (2, 3),
    ),
    "circle": Shape("a circle", get_args(CircleMethod), "geometric", ("radius",), False, (2, 3)),
    "ellipse": Shape("an ellipse", get_args(EllipseMethod), "geometric", ()),
    "polynomial": Shape("a polynomial", (), "", ("degree", "origin", "sigma_y"), True),
    "plane": Shape("a plane", (), "", (), False, (3,)),
    "sphere": Shape("a sphere", (), "", ("radius",), False, (3,)),
    "cylinder": Shape("a cylinder", (), "", ("radius", "direction"), False, (3,)),
}
SHAPE_OPTIONS: dict[str, dict[str, Any]] = {
    "through": {"type": point, "metavar": "X,Y", "help": "a point that the line must pass through"},
    "sigma_x": {"metavar": "COLUMN", "help": "each x's standard deviation"},
    "sigma_y": {"metavar": "COLUMN", "help": "each y's standard deviation"},
    "errors": {"choices": get_args(Errors), "help": "hc3: uneven noise; hac: correlated noise too"},
    "lags": {"type": count, "metavar": "N", "help": "for hac: how many rows apart it correlates"},
    "level": {"type": float, "help": "for theil-sen: its interval's confidence; default: 0.95"},
    "degree": {"type": count, "required": True, "metavar": "N", "help": "the highest power"},
    "origin": {"metavar": "X", "help": "give powers of x - X; default: 0, or the first date"},
    "direction": {"type": direction, "metavar": "X,Y,Z", "help": "of the axis, if it is known"},
    "radius": {"type": radius, "metavar": "R|LOW:HIGH", "help": "a known radius, or bounds on it"},
}
DETECTOR_OPTIONS = {
    **dict.fromkeys(("circle", "ellipse"), ("radius", "rings", "polarity", "min_score")),
    "line": ("min_length", "max_gap"),
}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _add_outputs(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON, with every field and digit")
    add("--plot", metavar="OUT.png", help="save a picture; PDF and SVG work too")
    return add


def _add_fit(commands: Any, shape: str, row: Shape) -> None:
    about = f"fit {row.about} to the points in a table"
    parser = commands.add_parser(shape, help=about, description=about)
    parser.add_argument(
        "file", nargs="?", default="-", help="a text table or .npy; - or none for standard input"
    )
    add = parser.add_argument_group("fit").add_argument
    if row.methods:
        add("--method", choices=row.methods, help=f"default: {row.default}")
    add("--robust", action="store_true", help=f"find the {shape} among outliers")
    parser.set_defaults(find=False)
    if f"find_{shape}s" in fastfit.__all__:
        add("--find", action="store_true", help=f"find every {shape} among the points")
    add("--threshold", type=float, help="an inlier's largest residual; default: from the data")
    add("--weights", metavar="COLUMN", help="1 / variance of each point")
    add("--nan-policy", choices=("raise", "omit"), default="raise", help="omit: skip missing cells")
    add("--seed", type=count, default=0, help="for --robust and --find")
    for name in row.options:
        add(_flag(name), **SHAPE_OPTIONS[name])
    axes = "|".join(",".join("XYZ"[:size]) for size in row.dimensions)
    table = parser.add_argument_group("table", "A COLUMN is a name, or a number from 1.")
    table.add_argument("--columns", type=columns, metavar=axes, help="the COLUMNs to fit")
    table.add_argument("--group-by", metavar="COLUMN", help=f"fit one {shape} for each value in it")
    table.add_argument("--delimiter", type=delimiter, help="a character, tab or space")
    table.add_argument("--decimal", choices=".,", metavar="MARK", help="a point or a comma")
    if row.takes_dates:
        table.add_argument("--date-format", metavar="FORMAT", help="of x, such as %%d/%%m/%%Y")
    table.add_argument("--skip-rows", type=count, metavar="N", help="lines before the table")
    table.add_argument("--encoding", type=encoding, default="utf-8-sig", help="default: utf-8")
    _add_outputs(parser)


def _add_detect(commands: Any) -> None:
    about = "find and measure the circles, ellipses or lines in images"
    parser = commands.add_parser("detect", help=about, description=about)
    add = parser.add_argument
    add("images", nargs="+", metavar="IMAGE", help="a file, a folder, or - for standard input")
    add("--shape", choices=DETECTOR_OPTIONS, default="circle", help="default: circle")
    add("--max-shapes", "--max-circles", type=count, metavar="N", help="the first N of each image")
    add = parser.add_argument_group("circles and ellipses").add_argument
    add("--radius", type=radius, metavar="R|LOW:HIGH", help="in pixels")
    add("--rings", choices=("edges", "centerline"), help="what a ring gives; default: edges")
    add("--polarity", choices=("any", "dark", "light"), help="of the inside; default: any")
    add("--min-score", type=float, metavar="SCORE", help="lower finds more; default: 9")
    add = parser.add_argument_group("lines").add_argument
    add("--min-length", type=float, metavar="PIXELS", help="leave out shorter segments")
    add("--max-gap", type=float, metavar="PIXELS", help="join segments across such gaps")
    _add_outputs(parser)("--csv", action="store_true", help="print CSV, with every field and digit")


def _check_detect(parser: ArgumentParser, options: Namespace) -> None:
    for name in (name for names in DETECTOR_OPTIONS.values() for name in names):
        if getattr(options, name) is not None and name not in DETECTOR_OPTIONS[options.shape]:
            parser.error(f"{_flag(name)} cannot be used with --shape {options.shape}")
    if options.json and options.csv:
        parser.error("give either --json or --csv")


def _settle_dimension(parser: Parser, options: Namespace) -> None:
    known = SHAPES[options.command].dimensions[: 1 if options.find else None]
    options.dimension = len(options.columns) if options.columns else known[0]
    if options.dimension not in known:
        parser.error(f"--columns must name {known[0]} columns here, not {options.dimension}")


def parse(argv: Sequence[str] | None) -> Namespace:
    """Return the options, or exit with one line about what is wrong."""
    parser = Parser(prog="fastfit", description="Fit shapes to points, and find them in images.")
    parser.add_argument("--version", action="version", version=f"fastfit {fastfit.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    for shape, row in SHAPES.items():
        _add_fit(commands, shape, row)

    _add_detect(commands)

    options = parser.parse_args(argv)
    if options.command == "detect":
        _check_detect(parser, options)
    for name in FIT_ONLY if getattr(options, "find", False) else ():
        if getattr(options, name, None) is not None:
            parser.error(f"{_flag(name)} cannot be used with --find")
    if options.command in SHAPES:
        _settle_dimension(parser, options)
    if getattr(options, "threshold", None) is not None and not (options.robust or options.find):
        parser.error("--threshold needs --robust or --find")
    return options
