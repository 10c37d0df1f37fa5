"""Every command's arguments. Imports nothing heavy."""

import argparse
from pathlib import Path
from typing import Any

from .. import __version__

_BAG_HELP = "a ROS 2 bag folder, or a .mcap, .db3 or ROS 1 .bag file"
_REPEATED: dict[str, Any] = {"action": "append", "default": []}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="terrain-discovery",
        description="Learn, with no labels, which grounds a robot crossed and which views it saw.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_terrain_commands(commands)
    _add_view_commands(commands)

    inspect = _command(commands, "inspect", "inspect:inspect", "show what a bag holds and lacks")
    inspect.add_argument("bag", type=Path, metavar="BAG", help=_BAG_HELP)
    inspect.add_argument(
        "--write-config", type=_file_path, metavar="FILE", help="write a starter config"
    )

    demo = _command(commands, "demo", "demo:demo", "simulate a walk and discover its terrains")
    _add_out(demo, "DIR", default=Path("demo_output"))
    return parser


def _add_terrain_commands(commands: Any) -> None:
    discover = _command(commands, "discover", "terrain:discover", "learn the terrains in bags")
    _add_bags(discover)
    discover.add_argument("--terrains", type=int, metavar="N", help="default: find the number")
    _add_seed(discover)
    discover.add_argument(
        "--truth", type=Path, metavar="CSV", help="score the result against start,end,terrain"
    )
    discover.add_argument(
        "--previous", type=Path, metavar="MODEL", help="keep this model's terrain IDs and names"
    )
    _add_out(discover, "DIR")

    label = _command(commands, "label", "terrain:label", "label bags with a saved terrain model")
    _add_model(label)
    _add_bags(label)
    label.add_argument("--causal", action="store_true", help="use the past only, as the node does")
    _add_out(label, "CSV")

    name = _command(commands, "name", "terrain:name", "name or list the terrains of a saved model")
    _add_model(name)
    name.add_argument("names", nargs="*", metavar="ID=NAME", help="such as 0=grass")
    name.add_argument(
        "--spans", type=Path, metavar="CSV", help="take the names from marked start,end,terrain"
    )
    name.add_argument("--bag", type=Path, action="append", help="a bag that the spans mark")


def _add_view_commands(commands: Any) -> None:
    group = commands.add_parser("views", help="learn and recognise laser views")
    views = group.add_subparsers(required=True, metavar="COMMAND")

    learn = _command(views, "learn", "views:learn", "learn the views and causal graph in bags")
    _add_bags(learn)
    learn.add_argument("--views", type=int, metavar="N", help="default: grow as needed")
    _add_seed(learn)
    learn.add_argument(
        "--truth", type=Path, metavar="CSV", help="score against stamp,x,y,yaw or start,end,place"
    )
    learn.add_argument(
        "--terrain-model", type=Path, metavar="MODEL", help="give each view and edge its terrain"
    )
    _add_out(learn, "DIR")

    match = _command(views, "match", "views:match", "match scans with a saved view model")
    _add_model(match)
    _add_bags(match)
    _add_out(match, "CSV")

    route = _command(views, "route", "route:route", "find the cheapest way between two views")
    _add_model(route)
    route.add_argument("start", type=int, metavar="FROM", help="a view's ID")
    route.add_argument("goal", type=int, metavar="TO", help="a view's ID")
    route.add_argument(
        "--cost", metavar="TERRAIN=COST", help="of a second on it, such as ice=10", **_REPEATED
    )
    route.add_argument("--avoid", metavar="TERRAIN", help="an ID or name to keep off", **_REPEATED)


def _command(commands: Any, name: str, handler: str, help: str) -> argparse.ArgumentParser:
    """`handler` is module:function in this package, called with the arguments and the config."""
    parser = commands.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a ROS parameter YAML; a later one overrides",
        **_REPEATED,
    )
    parser.set_defaults(handler=handler)
    return parser


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a saved .npz model")


def _add_bags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bags", type=Path, nargs="+", metavar="BAG", help=_BAG_HELP)


def _add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="S", help="the same seed gives the same result")


def _add_out(parser: argparse.ArgumentParser, kind: str, default: Path | None = None) -> None:
    path = Path if kind == "DIR" else _file_path
    parser.add_argument(
        "--out", type=path, metavar=kind, required=not default, default=default, help="the output"
    )
    parser.set_defaults(out_kind=kind)


def _file_path(text: str) -> Path:
    if text.endswith("/"):
        raise argparse.ArgumentTypeError(f"{text} is a folder. Give the name of a file to write.")
    return Path(text)
