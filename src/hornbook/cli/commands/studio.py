"""studio."""

from typing import Annotated

from typer import Argument, Option

from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say
from hornbook.i18n import tr


@app.command()
def studio(
    folder: Annotated[
        str, Argument(metavar="FOLDER", help="The working folder, for data and runs. The studio can reach no other.")
    ] = ".",
    host: o.Host = None,
    port: o.Port = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    json: o.Json = False,
) -> None:
    """Open the lessons, training, your runs and the games in a browser.

    Example: hornbook studio
    """
    from hornbook.studio.app import serve

    def announce(url: str) -> None:
        if json:
            print_json({"url": url})
        else:
            say(tr("The studio is at {url}\nPress Ctrl-C to stop it.", url=url))

    serve(folder, host=host, port=port, browser=not no_browser, on_ready=announce)
