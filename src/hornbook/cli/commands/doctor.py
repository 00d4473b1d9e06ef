"""doctor."""

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say


@app.command()
def doctor(json: o.Json = False) -> None:
    """Check this machine, and give a remedy for each problem.

    Example: hornbook doctor
    """
    facts = hornbook.doctor()
    if json:
        print_json(facts)
        return
    for finding in facts["findings"]:
        say(f"{finding['name']}: {finding['value']}")
        if finding["remedy"]:
            say(f"  {finding['remedy']}")
