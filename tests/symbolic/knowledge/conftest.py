import pytest

NOUNS = {
    "entity": (["entity"], [], "anything at all"),
    "animal": (["animal", "beast"], ["@entity"], "a living thing that moves"),
    "bird": (["bird"], ["@animal", "%pwing"], "an animal with feathers"),
    "wing": (["wing"], ["@entity", "%pfeather", "#pbird"], "a limb for flight"),
    "feather": (["feather"], ["@entity", "#pwing"], "a light growth on a wing"),
    "machine": (["machine"], ["@entity"], "a device that does work"),
    "hoist": (["crane", "derrick"], ["@machine"], "a machine that lifts loads"),
    "crane": (["crane"], ["@bird"], "a tall wading bird"),
    "penguin": (["penguin"], ["@bird"], "a bird of the southern seas"),
    "king": (["king_penguin"], ["@penguin"], "a large penguin with orange cheeks"),
    "goose": (["goose"], ["@bird"], "a honking water bird"),
}


@pytest.fixture(scope="session")
def wordnet_folder(tmp_path_factory):
    """A generated WordNet of a few nouns in Princeton's format, laid out as Debian's is."""
    folder, width = tmp_path_factory.mktemp("wordnet"), 200
    offsets = {name: f"{number * width:08d}" for number, name in enumerate(NOUNS)}
    lines, index = [], {}
    for name, (words, pointers, gloss) in NOUNS.items():
        links = [
            (pointer[:1], pointer[1:]) if pointer[0] == "@" else (pointer[:2], pointer[2:]) for pointer in pointers
        ]
        fields = [offsets[name], "03 n", f"{len(words):02x}", *(f"{word} 0" for word in words), f"{len(links):03d}"]
        fields += [f"{symbol} {offsets[other]} n 0000" for symbol, other in links]
        lines.append(f"{' '.join(fields)} | {gloss}".ljust(width - 1))
        for word in words:
            index.setdefault(word, []).append(offsets[name])
    files = {f"{kind}.{part}": [] for kind in ("data", "index") for part in ("verb", "adj", "adv")}
    files |= {f"{part}.exc": [] for part in ("verb", "adj", "adv")} | {"noun.exc": ["geese goose"], "data.noun": lines}
    files["index.noun"] = [f"{word} n {len(at)} 0 {len(at)} 0 {' '.join(at)}" for word, at in sorted(index.items())]
    for name, content in files.items():
        (folder / name).write_bytes("".join(f"{line}\n" for line in content).encode())
    return folder
