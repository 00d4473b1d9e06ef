"""doctor."""

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say
from hornbook.i18n import tr
from hornbook.report.text import text_width


@app.command()
def doctor(json: o.Json = False) -> None:
    """Check this machine, and give a remedy for each problem.

    Example: hornbook doctor
    """
    facts = hornbook.doctor()
    if json:
        print_json(facts)
        return
    width = max(text_width(finding["title"]) for finding in facts["findings"])
    for finding in facts["findings"]:  # no line is wrapped, so that a command can be copied
        mark = "!" if finding["remedy"] else " "
        padding = " " * (width - text_width(finding["title"]))
        say(f"{mark} {finding['title']}{padding}  {finding['value']}")
        if finding["remedy"]:
            say(f"  {'':{width}}  {finding['remedy']}")
    say()
    say(
        tr("Problems, marked with !: {count}", count=facts["problems"])
        if facts["problems"]
        else tr("No problem was found.")
    )
