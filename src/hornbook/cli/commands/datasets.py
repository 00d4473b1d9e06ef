"""datasets."""

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say
from hornbook.i18n import tr


@app.command()
def datasets(json: o.Json = False) -> None:
    """List the real data sets that can be used by name.

    Example: hornbook datasets
    """
    listed = hornbook.datasets()
    if json:
        print_json({"datasets": listed})
        return
    for dataset in listed:
        facts = [f"{dataset['bytes'] / 1e6:.2f} MB"] if dataset["bytes"] else []
        if dataset["cached"]:
            facts.append(tr("in the cache"))
        say(f"{dataset['name']:<15}{dataset['about']}" + (f" ({', '.join(facts)})" if facts else ""))
        credit = tr(
            "By {authors}. From {origin}. Licence: {licence}.",
            authors=dataset["authors"],
            origin=dataset["origin"],
            licence=dataset["licence"],
        )
        say(f"{'':<15}{credit}\n{'':<15}{dataset['command']}")
    say("\n" + tr("Each is downloaded at its first use. HORNBOOK_DATA may name a mirror or a local folder."))
