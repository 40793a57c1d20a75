"""The data sets that the workflow knows by name: public ones, with hashes, and generated ones."""

from dataclasses import dataclass

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"

MOVIELENS = "ml-100k"
# The same ratings in random splits; the official ones are not uniform draws.
SHUFFLED_MOVIELENS = "ml-100k-shuffled"


@dataclass(frozen=True)
class Source:
    """`url` is a zip archive that holds the files, or the single file itself.

    The files are pinned and the archive is not, since an archive can be repacked.
    """

    title: str
    url: str
    files: dict[str, str]
    label_column: int = -1


SOURCES = {
    MOVIELENS: Source(
        "MovieLens 100K",
        "https://files.grouplens.org/datasets/movielens/ml-100k.zip",
        {
            "u.data": "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490",
            "u.item": "553841ebc7de3a0fd0d6b62a204ea30c1e651aacfb2814c7a6584ac52f2c5701",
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
    "cmc": Source(
        "CMC",
        f"{UCI}/cmc/cmc.data",
        {"cmc.data": "ad2a49da55df24b061a994ecc4d90c856aba35acd05138851aa251c4f06303c9"},
    ),
    "mushroom": Source(
        "Mushrooms",
        f"{UCI}/mushroom/agaricus-lepiota.data",
        {
            "agaricus-lepiota.data": "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e"
        },
        label_column=0,
    ),
    "letter": Source(
        "Letters",
        f"{UCI}/letter-recognition/letter-recognition.data",
        {
            "letter-recognition.data": "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2"
        },
        label_column=0,
    ),
    "nursery": Source(
        "Nursery",
        f"{UCI}/nursery/nursery.data",
        {"nursery.data": "8e0389c3dd37590248a921c2726d869ee96b817761a35eb8416afa24f31f931d"},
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
    "generated-small": Recipe("Generated small table", "categories", {"n_rows": 600}),
    "generated-large": Recipe(
        "Generated large table", "categories", {"n_rows": 6000, "n_labels": 4}
    ),
}

TITLES = {
    **{name: source.title for name, source in SOURCES.items()},
    **{name: recipe.title for name, recipe in GENERATED.items()},
    SHUFFLED_MOVIELENS: "MovieLens 100K, shuffled",
}


def published_as(name: str) -> str:
    """The key in `SOURCES` of the files that a public data set is made from."""
    return MOVIELENS if name == SHUFFLED_MOVIELENS else name


def title_of(name: str) -> str:
    return TITLES.get(name, name)
