"""Has argparse-manpage write gpuwhy(1), with a synopsis of every command and the list of causes."""

from argparse import Action
from datetime import date

from argparse_manpage.manpage import Manpage, bold

from release.option_tree import Command, Parameter, as_parser, walk

PLUGIN_USAGE = "kubectl gpuwhy [OPTIONS] NAME"
COMMENTS = "Every command takes -h or --help. Under the name kubectl-gpuwhy the program runs pod."


def man_page(tree: Command, causes: dict[str, str], version: str, day: date) -> str:
    parser = as_parser(_with_footers(tree), _describe)
    page = Manpage(parser, format="single-commands-section")
    page.date, page.source, page.manual = f"{day:%B} {day.day}, {day.year}", f"gpuwhy {version}", "User Commands"
    purpose = tree["help"].partition(". ")[0]
    page.description = purpose[0].lower() + purpose[1:]

    usages = [command["usage"] for command in walk(tree) if command is tree or not command["commands"]]
    # No hyphenation from here on: a hyphen added to an option or an id would be copied with it.
    page.add_section("synopsis", "=", "\n".join([".nh", ".ad l", ".nf", *usages, PLUGIN_USAGE, ".fi"]))
    page.add_section("comments", "=", page.format_text(COMMENTS))
    introduction = f"{bold('gpuwhy causes')} ID prints what one means, how to confirm it and how to fix it."
    entries = [f".TP\n{bold(cause)}\n{page.format_text(summary)}" for cause, summary in causes.items()]
    page.add_section("causes", "=", "\n".join([introduction, *entries]))
    # The library's blank lines would double the space between entries, and a shell needs straight quotes.
    return str(page).replace("\n\n.", "\n.").replace("'", r"\(aq")


def _with_footers(command: Command) -> Command:
    """The library leaves out the epilog of a subcommand, so the footer joins the description."""
    joined = command.copy()
    joined["help"] = f"{_sentence(command['help'])}\n\n{command['footer']}"
    joined["commands"] = [_with_footers(child) for child in command["commands"]]
    return joined


def _describe(action: Action, parameter: Parameter) -> None:
    sentences = [f"One of: {parameter['help']}" if parameter["choices"] else parameter["help"]]
    if parameter["default"]:
        sentences.append(f"The default is {parameter['default']}")
    if parameter["needs"]:
        sentences.append(f"Needs {', '.join(parameter['needs'])}")
    if parameter["excludes"]:
        sentences.append(f"Not with {', '.join(parameter['excludes'])}")
    action.help = " ".join(map(_sentence, sentences))


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."
