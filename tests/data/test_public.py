import pytest

from pac_core.data import public
from pac_core.data.datasets import load

pytestmark = pytest.mark.real_data


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "groups"),
    [("football", 115, 613, 12), ("polblogs", 1222, 16_714, 2), ("cora", 2485, 5069, 7)],
)
def test_graphs_with_known_groups(data_folder, name, nodes, edges, groups):
    links, classes, _ = load(name, data_folder / name)
    assert (len(classes), links.sum() / 2, len(set(classes))) == (nodes, edges, groups)
    assert (links != links.T).nnz == 0


def test_plays(data_folder):
    plays = load("lastfm", data_folder / "lastfm")
    assert (len(plays), plays.user.nunique(), plays.plays.max()) == (92_834, 1892, 352_698)


@pytest.mark.parametrize(("name", "last_year"), [("ml-100k", 1998), ("ml-latest-small", 2018)])
def test_times_and_titles(data_folder, name, last_year):
    history = public.movielens_history(data_folder / name)
    titles = public.movielens_titles(data_folder / name)
    assert history.drop(columns="time").equals(load(name, data_folder / name))
    assert history.time.max().year == last_year
    assert titles[1] == "Toy Story (1995)"
    assert history.item.isin(titles.index).all()
