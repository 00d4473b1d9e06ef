"""The commands of face recognition: enrol, identify, verify and forget."""

from typing import Annotated

from typer import Argument, Option, Typer

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, print_table, remark, say
from hornbook.cli.wildcards import expanded
from hornbook.i18n import tr
from hornbook.report.keys import with_term

face = Typer(
    help="Recognise people by their faces.\n\nExample: hornbook face identify runs/face-1 party.jpg",
    rich_markup_mode=None,
)
app.add_typer(face, name="face")

Run = Annotated[str, Argument(metavar="RUN", help="A run of `hornbook train face`.")]
Gallery = Annotated[str, Option(metavar="FILE", help="Where the enrolled people are kept.")]
Detector = Annotated[
    str | None, Option(metavar="cascade|none|RUN", help="What finds the faces; none if each picture is one already.")
]
FalseAccept = Annotated[
    float | None,
    Option(metavar="SHARE", help="The share of strangers that may pass. By default it is the run's: 0.01."),
]
_GALLERY = "gallery.json"


@face.command()
def enrol(
    run: Run,
    name: Annotated[str, Argument(metavar="NAME|FOLDER", help="A person, or a folder with a folder for each person.")],
    photos: Annotated[
        list[str] | None, Argument(metavar="PHOTO", callback=expanded, help="Photos of that person alone.")
    ] = None,
    gallery: Gallery = _GALLERY,
    detector: Detector = None,
    device: o.Device = None,
    json: o.Json = False,
) -> None:
    """Add people to the gallery.

    Example: hornbook face enrol runs/face-1 me me-1.jpg me-2.jpg
    """
    faces = hornbook.Faces(run, gallery, detector=detector, device=device)
    counts = faces.enrol(name, photos) if photos else faces.enrol(None, name)
    remark(*faces.notes.lines())
    if json:
        print_json({"gallery": gallery, "people": counts})
    else:
        print_table([tr("person"), tr("faces")], counts.items())


@face.command()
def identify(
    run: Run,
    photos: Annotated[
        list[str], Argument(metavar="PHOTO", callback=expanded, help="Pictures, folders of them, or videos.")
    ],
    out: Annotated[str | None, Option(metavar="PATH", help="A .csv or .json file, or an .mp4 for a video.")] = None,
    gallery: Gallery = _GALLERY,
    detector: Detector = None,
    false_accept: FalseAccept = None,
    device: o.Device = None,
    json: o.Json = False,
) -> None:
    """Name each face in photos, or answer "unknown".

    Example: hornbook face identify runs/face-1 party.jpg
    """
    faces = hornbook.Faces(run, gallery, detector=detector, false_accept=false_accept, device=device)
    rows = faces.identify(photos, out=out)
    remark(*faces.notes.lines())
    if json:
        print_json({"predictions": rows})
    elif out:
        say(tr("Wrote {count:,} faces to {out}", count=len(rows), out=out))
    else:
        times = ["frame", "seconds"] if rows and "frame" in rows[0] else []
        columns = [*times, "prediction", "similarity", "box", "input"]
        print_table([*map(with_term, columns)], ([row[column] for column in columns] for row in rows))


@face.command()
def verify(
    run: Run,
    photo: Annotated[str, Argument(metavar="PHOTO", help="A photo of one face.")],
    other: Annotated[str | None, Argument(metavar="OTHER", help="A second photo.")] = None,
    name: Annotated[str | None, Option(help="An enrolled person, in place of a second photo.")] = None,
    gallery: Gallery = _GALLERY,
    detector: Detector = None,
    false_accept: FalseAccept = None,
    device: o.Device = None,
    json: o.Json = False,
) -> None:
    """Say whether two photos show one person.

    Example: hornbook face verify runs/face-1 a.jpg b.jpg
    """
    faces = hornbook.Faces(run, gallery, detector=detector, false_accept=false_accept, device=device)
    verdict = faces.verify(photo, other, name=name)
    answer = tr("The same person") if verdict["same"] else tr("Not shown to be the same person")
    figures = tr(
        "similarity {similarity:.2f}, threshold {threshold:.2f}",
        similarity=verdict["similarity"],
        threshold=verdict["threshold"],
    )
    if json:
        print_json(verdict)
    else:
        say(tr("{answer}: {figures}.", answer=answer, figures=figures))


@face.command()
def forget(
    names: Annotated[list[str], Argument(metavar="NAME", help="Enrolled people.")],
    gallery: Gallery = _GALLERY,
    json: o.Json = False,
) -> None:
    """Remove people from the gallery.

    Example: hornbook face forget me
    """
    from hornbook.verbs.face import forget

    forget(gallery, *names)
    if json:
        print_json({"gallery": gallery, "forgotten": names})
    else:
        say(tr("Forgot {names}.", names=", ".join(names)))
