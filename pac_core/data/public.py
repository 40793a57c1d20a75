"""The public data sets' own file formats."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from pac_core.data.catalog import MOVIELENS, SOURCES

RATING_COLUMNS = ["user", "item", "rating"]


class Labelled(NamedTuple):
    """A matrix, with its rows' known classes and its columns' words where it has them."""

    matrix: Any
    classes: np.ndarray | None = None
    words: np.ndarray | None = None


def movielens_ratings(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", names=RATING_COLUMNS, usecols=[0, 1, 2])


def movielens_history(folder: Path) -> pd.DataFrame:
    """The user, item, rating and time (UTC) of MovieLens 100K or latest-small."""
    names = [*RATING_COLUMNS, "time"]
    if (folder / "u.data").exists():
        history = pd.read_csv(folder / "u.data", sep="\t", names=names)
    else:
        history = pd.read_csv(folder / "ratings.csv", header=0, names=names)
    return history.assign(time=pd.to_datetime(history.time, unit="s"))


def movielens_titles(folder: Path) -> pd.Series:
    """Each film's title, by item, in MovieLens 100K or latest-small."""
    if (folder / "u.item").exists():
        films = pd.read_csv(folder / "u.item", sep="|", header=None, encoding="latin-1")
    else:
        films = pd.read_csv(folder / "movies.csv")
    return pd.Series(films.iloc[:, 1].to_numpy(), films.iloc[:, 0].rename("item"), name="title")


def movielens_attributes(folder: Path) -> dict[str, pd.DataFrame]:
    """The viewers' age, gender and occupation, and the films' genres."""
    users, films = (
        pd.read_csv(folder / name, sep="|", header=None, index_col=0, encoding="latin-1")
        for name in ("u.user", "u.item")
    )
    return {"user": users.iloc[:, :3], "item": films.iloc[:, 4:]}


def _matlab(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat  # Slow to import, and most jobs never need it.

    return dict(loadmat(path, spmatrix=False))


def _uci(name: str, folder: Path) -> pd.DataFrame:
    source = SOURCES[name]
    path = folder / next(iter(source.files))
    table = pd.read_csv(path, header=None, keep_default_na=False, skipinitialspace=True)
    label = table.pop(table.columns[source.label_column])
    if name == "splice":
        table = pd.DataFrame(map(list, table.iloc[:, -1]))
    return table.set_axis(pd.RangeIndex(1, table.shape[1] + 1), axis=1).assign(label=label)


def _latest_small(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "ratings.csv", header=0, names=RATING_COLUMNS, usecols=[0, 1, 2])


def _lastfm(folder: Path) -> pd.DataFrame:
    names = ["user", "item", "plays"]
    return pd.read_csv(folder / "user_artists.dat", sep="\t", header=0, names=names)


def _million(folder: Path) -> pd.DataFrame:
    parts = _matlab(folder / "moviedata.mat")
    ratings = np.vstack([parts["train_vec"], parts["probe_vec"]])
    return pd.DataFrame(ratings.astype(int), columns=RATING_COLUMNS)


def _classic3(folder: Path) -> Labelled:
    parts = _matlab(folder / "classic3.mat")
    words = np.array([str(np.ravel(word)[0]) for word in parts["ms"].ravel()])
    return Labelled(csr_array(parts["A"]), parts["labels"].ravel(), words)


def _cstr(folder: Path) -> Labelled:
    """The file holds tf-idf weights; dividing by the idf gives back the counts."""
    parts = _matlab(folder / "cstr.mat")
    weights = parts["fea"]
    counts = weights / np.log((len(weights) + 1) / np.count_nonzero(weights, axis=0))
    return Labelled(csr_array(counts.round()), parts["gnd"].ravel())


def _newsgroups(folder: Path) -> Labelled:
    import rdata  # Part of the optional `peers` extra.

    parts = rdata.read_rda(folder / "data_ng20.rda", default_encoding="ascii")
    parts = parts.get("data_ng20", parts)
    documents, words, counts = np.asarray(parts["A_ijx"]).T
    matrix = csr_array((counts, (documents.astype(int), words.astype(int))))
    return Labelled(matrix, np.asarray(parts["lbs"]).astype(int).ravel())


def _email(folder: Path) -> Labelled:
    """Who wrote to whom, in either direction, and each person's department."""
    edges = np.loadtxt(folder / "email-Eu-core.txt", dtype=int)
    nodes, departments = np.loadtxt(folder / "email-Eu-core-department-labels.txt", dtype=int).T
    links = coo_array((np.ones(len(edges)), edges.T), shape=(len(nodes),) * 2).toarray()
    return Labelled((links + links.T > 0).astype(float), departments[np.argsort(nodes)])


def _communities(name: str, folder: Path) -> Labelled:
    """An undirected graph's sparse adjacency, without loops, and each node's known group."""
    import networkx as nx  # Slow to import, and most jobs never need it.

    graph = nx.read_gml(folder / f"{name}.gml", label="id")
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    groups = np.unique([group for _, group in graph.nodes(data="gt")], return_inverse=True)[1]
    links = nx.to_scipy_sparse_array(graph, dtype=float, weight=None)
    # scikit-learn takes only 32-bit indices.
    links.indices, links.indptr = links.indices.astype(np.int32), links.indptr.astype(np.int32)
    return Labelled(links, groups)


def _planetlab(folder: Path) -> Labelled:
    """The weight exp(-rtt / median rtt) of each pair of hosts."""
    times = np.loadtxt(folder / "PlanetLabData_1")
    return Labelled(np.exp(-times / np.median(times[np.triu_indices(len(times), 1)])))


def _yeast(folder: Path) -> Labelled:
    levels = np.loadtxt(folder / "yeast.matrix")
    return Labelled(levels[(levels >= 0).all(axis=1)])  # Two genes have no measurement at all.


READERS: dict[str, Callable[[Path], pd.DataFrame | Labelled]] = {
    MOVIELENS: lambda folder: movielens_ratings(folder / "u.data"),
    "ml-latest-small": _latest_small,
    "ml-1m-pmf": _million,
    "lastfm": _lastfm,
    **{name: partial(_uci, name) for name in ("cmc", "mushroom", "letter", "nursery", "splice")},
    "classic3": _classic3,
    "cstr": _cstr,
    "ng20": _newsgroups,
    "email-eu-core": _email,
    **{name: partial(_communities, name) for name in ("football", "polblogs", "cora")},
    "planetlab": _planetlab,
    "yeast": _yeast,
}
