"""The built-in tables: small classics that ship with scikit-learn, so they need no network."""

from hornbook.data.tables.frames import from_memory
from hornbook.data.tables.table import Table
from hornbook.i18n import tr, tr_noop

SAMPLE_NAME = "the sample"
WINE_RULES = (
    "proline > 900 -> class_0; alcohol > 13.5 -> class_0; flavanoids > 2.7 -> class_0; "
    "alcohol < 12.5 -> class_1; color_intensity < 3.5 -> class_1; proline < 500 -> class_1; "
    "flavanoids < 1 -> class_2; hue < 0.8 -> class_2; malic_acid > 3 -> class_2"
)
"""Rough labelling rules for the table "wine"."""

_SAMPLES = {
    "iris": ("species", tr_noop("Anderson's irises, as Fisher published them")),
    "wine": ("cultivar", tr_noop("Forina's chemical analyses of Italian wines")),
    "diabetes": ("progression", tr_noop("the diabetes patients of Efron, Hastie, Johnstone and Tibshirani")),
}


def sample_table(name: str) -> Table:
    """The table "iris", "wine" or "diabetes", with its `target`."""
    from sklearn import datasets

    target, credit = _SAMPLES[name]
    bunch = datasets.load_diabetes(scaled=False) if name == "diabetes" else getattr(datasets, f"load_{name}")()
    values = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    features = dict(zip(bunch.feature_names, bunch.data.T, strict=True))
    table = from_memory({**features, target: values}, SAMPLE_NAME)
    table.target = target
    table.say(tr("Read the built-in sample: {credit}, {count} rows.", credit=tr(credit), count=len(table)))
    return table
