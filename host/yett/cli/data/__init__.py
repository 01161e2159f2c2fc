"""`yett data`. A new action adds a module here, and one entry."""

from importlib import import_module

from yett.cli.parser import Parser, add_command

ACTIONS = {
    "describe": "show the classes of tables, and each column's range and lossless bits",
    "split": "split tables into a training file and a test file",
}


def configure(parser: Parser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, summary in ACTIONS.items():
        command = add_command(actions, name, summary)
        import_module(f"{__name__}.{name}").configure(command)
        parser.epilog = parser.epilog or command.epilog
