"""The data sets that the workflow knows by name: public ones, with hashes, and generated ones."""

import os
from dataclasses import dataclass
from pathlib import Path

LOCAL_FOLDER_VARIABLE = "PAC_CORE_DATA"

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
UCI_ARCHIVES = "https://archive.ics.uci.edu/static/public"
GROUPLENS = "https://files.grouplens.org/datasets"
GITHUB = "https://raw.githubusercontent.com"
COCLUST = f"{GITHUB}/franrole/cclust_package/d301cf8d4073af5e972edd1a05320e2343ab8895/datasets"
COMMUNITIES = f"{GITHUB}/vlivashkin/community-graphs/e282fe406e8b0c7b09a1d0c59af95632b8757b31/gml_connected_subgraphs"
SNAP = "https://snap.stanford.edu/data"

MOVIELENS = "ml-100k"
# The same ratings in random splits; the official ones are not uniform draws.
SHUFFLED_MOVIELENS = "ml-100k-shuffled"


@dataclass(frozen=True)
class Source:
    """Each of `urls` is a file, a gzipped file or a zip archive, and all are the publisher's.

    The files are pinned and archives are not, since an archive can be repacked.
    """

    title: str
    urls: tuple[str, ...]
    files: dict[str, str]
    label_column: int = -1


SOURCES = {
    MOVIELENS: Source(
        "MovieLens 100K",
        (f"{GROUPLENS}/movielens/ml-100k.zip",),
        {
            "u.data": "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490",
            "u.item": "553841ebc7de3a0fd0d6b62a204ea30c1e651aacfb2814c7a6584ac52f2c5701",
            "u.user": "f120e114da2e8cf314fd28f99417c94ae9ddf1cb6db8ce0e4b5995d40e90e62c",
            "u1.base": "ce253ec86c448b44fb3ba9a30d12dcfc2e9210cbde71efada3730c22e9ac212a",
            "u1.test": "18c6014a4b2c7324f250a63f8904a7b16b2b19f911129e346141507b0cbac950",
            "u2.base": "6c06f0b5df4b256da1a994f3ac66edc8da4d3f09bc9282df6b14d893366d703e",
            "u2.test": "4de658d1e04ed9104629509a2e2528fce833ac8e048280183f1df167632038c3",
            "u3.base": "afdc155c291c6edc41c0407e39d7462eb98d341e064f0b0a12175b80b3c4af5d",
            "u3.test": "0f548b51c78327de4c156461d3e430b7e5579fe2b5681586a59416e48fd35f6d",
            "u4.base": "219f0f4d40dfe9c5141d425f53fa91ee23ed275f14e280bbf1b50117afb064ca",
            "u4.test": "7c02ad0a1e7ab1083c8b9d4b627203a051dd7b5eab46d99fa44de33470de8db9",
            "u5.base": "a9574e59ce961eec2121627760b6e9b0974ce1637b3fe69ac32cb14a4bfab485",
            "u5.test": "351cc52e0d15b6c721466276fc24671d40936899e3d01fadeaf312915b8c5634",
        },
    ),
    "ml-latest-small": Source(
        "MovieLens latest-small",
        (f"{GROUPLENS}/movielens/ml-latest-small.zip",),
        {
            "movies.csv": "5a5f32dd9bb3797b8e728a1b98958789d2b13f294a69fdfbc5727f8a9611aa07",
            "ratings.csv": "aa289ca83157595d0df6aea1be6a4ded676ddc4385472e8313a8ed9805352646",
        },
    ),
    # A derived copy of MovieLens 1M that may not be redistributed, so it has no address.
    "ml-1m-pmf": Source(
        "MovieLens 1M (derived copy)",
        (),
        {
            "moviedata.mat": "32dd77dbffa22f39789aed46c2fae8a54164fbb02a972c400ba3f4e78d662ebc",
        },
    ),
    "lastfm": Source(
        "Last.fm 2K",
        (f"{GROUPLENS}/hetrec2011/hetrec2011-lastfm-2k.zip",),
        {
            "user_artists.dat": "650cd69d5a68db24b439042557aa539aec47e473273e12cdfdca2cd944b3773a",
        },
    ),
    "cmc": Source(
        "CMC",
        (f"{UCI}/cmc/cmc.data", f"{UCI_ARCHIVES}/30/contraceptive+method+choice.zip"),
        {
            "cmc.data": "ad2a49da55df24b061a994ecc4d90c856aba35acd05138851aa251c4f06303c9",
        },
    ),
    "mushroom": Source(
        "Mushrooms",
        (f"{UCI}/mushroom/agaricus-lepiota.data", f"{UCI_ARCHIVES}/73/mushroom.zip"),
        {
            "agaricus-lepiota.data": "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e",
        },
        label_column=0,
    ),
    "letter": Source(
        "Letters",
        (
            f"{UCI}/letter-recognition/letter-recognition.data",
            f"{UCI_ARCHIVES}/59/letter+recognition.zip",
        ),
        {
            "letter-recognition.data": "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2",
        },
        label_column=0,
    ),
    "nursery": Source(
        "Nursery",
        (f"{UCI}/nursery/nursery.data", f"{UCI_ARCHIVES}/76/nursery.zip"),
        {
            "nursery.data": "8e0389c3dd37590248a921c2726d869ee96b817761a35eb8416afa24f31f931d",
        },
    ),
    "splice": Source(
        "Splice",
        (
            f"{UCI}/molecular-biology/splice-junction-gene-sequences/splice.data",
            f"{UCI_ARCHIVES}/69/molecular+biology+splice+junction+gene+sequences.zip",
        ),
        {
            "splice.data": "ebbae10c85d3c285e2a2489a37e42bc2ee8d91d15005e391a9962fa3389a114f",
        },
        label_column=0,
    ),
    "classic3": Source(
        "Classic3",
        (f"{COCLUST}/classic3.mat",),
        {
            "classic3.mat": "94989d2c1c884945ae960f173eb2ed1cc078c5eded6786f24d2d717274d767d4",
        },
    ),
    "cstr": Source(
        "CSTR",
        (f"{COCLUST}/cstr.mat",),
        {
            "cstr.mat": "8e0876ddef4cb6358f8b87e81888864668c0fed88226965cc0343244c2cf9c87",
        },
    ),
    "ng20": Source(
        "20 Newsgroups",
        (f"{GITHUB}/cran/Rcoclust/6200df934860395d5ab2f5c4144f4d274fde9a30/data/data_ng20.rda",),
        {
            "data_ng20.rda": "2a6be4eade911b9b5767c9f6b4999432daac15a0781f3ab1bbe8325cfe4d1630",
        },
    ),
    "planetlab": Source(
        "PlanetLab",
        (
            f"{GITHUB}/uofa-rzhu3/NetLatency-Data/a5845579654bf3b7f191d2697c0de24ec485b8e9/PlanetLab/PlanetLabData_1",
        ),
        {
            "PlanetLabData_1": "dd7fd6bb6917c55590e547d7c00a41f93175d4bda68ef0c81c8f372086165afc",
        },
    ),
    "email-eu-core": Source(
        "email-Eu-core",
        (
            f"{SNAP}/email-Eu-core.txt.gz",
            f"{SNAP}/email-Eu-core-department-labels.txt.gz",
        ),
        {
            "email-Eu-core.txt": "23e0ca0bce21a053025e78f7e9691ac9210ae806a0689bd5edff3c3bac572d4c",
            "email-Eu-core-department-labels.txt": "91a089f21ee35eb224066456fa5322c8ad57c0f07b2da7a58a3220c72b5d54b5",
        },
    ),
    "football": Source(
        "College football",
        (f"{COMMUNITIES}/football.gml",),
        {
            "football.gml": "f5f39481a0d66c029375bd79a7123ffbd17a7e61eb00bc6a2d159a134d3f331f",
        },
    ),
    "polblogs": Source(
        "Political blogs",
        (f"{COMMUNITIES}/polblogs.gml",),
        {
            "polblogs.gml": "49f6de0a157c3856386ce6637e8daca71d696544e75a8e5290144c50c0a7f71c",
        },
    ),
    "cora": Source(
        "Cora",
        (f"{COMMUNITIES}/cora/cora.gml",),
        {
            "cora.gml": "71d6a5282573e1229048c2cb3e30d1947430c88a3f7beaa48a68de77ccadfbeb",
        },
    ),
    "yeast": Source(
        "Yeast",
        ("http://arep.med.harvard.edu/biclustering/yeast.matrix",),
        {
            "yeast.matrix": "8be03510d772f20d97c81b973e11314a3637de43dd56f4ad945c1464aaeb9b75",
        },
    ),
}


@dataclass(frozen=True)
class Recipe:
    """A call of a function in `pac_core.data.generated`."""

    title: str
    function: str
    arguments: dict[str, int]


GENERATED = {
    "generated-ratings": Recipe("Generated ratings", "ratings", {}),
    "generated-clicks": Recipe("Generated clicks", "clicks", {}),
    "generated-small": Recipe("Generated small table", "categories", {"n_rows": 600}),
    "generated-large": Recipe(
        "Generated large table", "categories", {"n_rows": 6000, "n_labels": 4}
    ),
    "generated-words": Recipe("Generated words", "words", {}),
    "generated-graph": Recipe("Generated graph", "network", {}),
    "generated-latencies": Recipe("Generated latencies", "latencies", {}),
    "generated-matrix": Recipe("Generated matrix", "expression", {}),
}

DESCRIBED = "ratings with attributes"

# What each built-in data set is, and so which settings may name it.
KINDS = {
    name: kind
    for kind, names in {
        DESCRIBED: [MOVIELENS, SHUFFLED_MOVIELENS, "generated-ratings"],
        "ratings": ["ml-latest-small", "ml-1m-pmf"],
        "clicks": ["lastfm", "generated-clicks"],
        "table": ["cmc", "mushroom", "letter", "nursery", "splice", "generated-small", "generated-large"],
        "counts": ["classic3", "cstr", "ng20", "generated-words"],
        "graph": ["planetlab", "email-eu-core", "football", "polblogs", "cora", "generated-graph", "generated-latencies"],
        "matrix": ["yeast", "generated-matrix"],
    }.items()
    for name in names
}  # fmt: skip

TITLES = {
    **{name: source.title for name, source in SOURCES.items()},
    **{name: recipe.title for name, recipe in GENERATED.items()},
    SHUFFLED_MOVIELENS: "MovieLens 100K, shuffled",
}


def published_as(name: str) -> str:
    """The key in `SOURCES` of the files that a public data set is made from."""
    return MOVIELENS if name == SHUFFLED_MOVIELENS else name


def local_copy(name: str) -> Path | None:
    """Where the user's own copy of a public data set would be, if they named a folder."""
    root = os.environ.get(LOCAL_FOLDER_VARIABLE)
    return Path(root).expanduser() / name if root else None


def title_of(name: str) -> str:
    return TITLES.get(name, name)
