"""What sets a cluster apart, in words: one reading for each kind of co-clustering."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import rel_entr

from pac_core.base.description import Description
from pac_core.core.arrays import Floats, Integers, totals
from pac_core.core.vocabulary import Vocabulary, heaviest_ids
from pac_core.plots.entries import Entries
from pac_core.report import tastes
from pac_core.report.tables import Line, Table, listing, number, percent

N_LISTED, N_NAMING, N_PARTNERS, LONGEST_NAME = 8, 3, 3, 32

# A smaller ratio of counts goes unmentioned.
LEAST_LIFT = 1.15

TIMES = "\N{MULTIPLICATION SIGN}"


class Account(NamedTuple):
    """A cluster's name, its entry under the reading's `measure`, and what else sets it apart."""

    name: str
    measure: str
    lines: list[Line]


class Reading(ABC):
    """Only ids of the `listed` axis may be named, by their `titles` where they have one."""

    measure = note = ""

    def __init__(
        self,
        model: Any,
        about: Description,
        entries: Entries | None,
        listed: int | None,
        titles: Mapping[str, str],
    ) -> None:
        self.model, self.about, self.entries = model, about, entries
        self.listed, self.titles = listed, titles
        self.clusters = [model.clusters(axis).to_numpy() for axis in range(len(about.ids))]
        self.table: pd.DataFrame = model.cell_table()
        leading = self.table.index.to_frame().nunique().tolist()[: len(about.ids) - 1]
        self.cells = self.table.to_numpy().reshape(*leading, -1)
        self.sizes = [
            np.bincount(clusters, minlength=m)
            for clusters, m in zip(self.clusters, self.cells.shape, strict=True)
        ]

    def account(self, axis: int, cluster: int) -> Account:
        """Named after its typical members if those are listed."""
        account = self._account(axis, cluster)
        if axis != self.listed:
            return account
        typical = self._titled(self._typical[cluster])
        lines = [Line("Typical", listing(typical)), *account.lines]
        return Account(_name_from(typical), account.measure, lines)

    def overview(self) -> list[Table]:
        """Anything to say before the clusters are listed."""
        return []

    @abstractmethod
    def _account(self, axis: int, cluster: int) -> Account: ...

    @cached_property
    def _typical(self) -> dict[int, list[Any]]:
        """Each listed cluster's best-known ids: surely in it, and often seen."""
        assert self.listed is not None
        if self.about.is_density:
            return dict(self.model.top_values(self.listed, N_LISTED))
        weights = self.model.memberships(self.listed).max(axis=1).to_numpy() ** 2
        seen = self.entries or tastes.rated_entries(self.model)
        if seen and self.listed < 2:
            codes = seen.codes[self.listed]
            is_link = seen.values != 0 if self.about.unlisted_are_zero else slice(None)
            weights = weights * np.bincount(codes[is_link], minlength=len(weights))
        clusters = pd.Series(self.clusters[self.listed], self.about.ids[self.listed])
        return heaviest_ids(clusters, weights, N_LISTED)

    def _titled(self, ids: Any) -> list[str]:
        return [str(self.titles.get(str(member), member)) for member in ids]

    def _best_ids(self, scores: csr_array, cluster: int, least: float = 0) -> list[str]:
        """The listed ids with the highest scores in a cluster's row, if over `least`."""
        assert self.listed is not None
        row = scores[[cluster]]
        order = np.argsort(-row.data, kind="stable")[:N_LISTED]
        return self._titled(
            self.about.ids[self.listed][row.indices[order[row.data[order] > least]]]
        )

    def _facing(self, cells: np.ndarray, axis: int) -> np.ndarray:
        """A row for each cluster of `axis`, and a column for each of its partner axis's, summed."""
        moved = np.moveaxis(cells, (axis, partner(axis)), (0, 1))
        return np.asarray(moved.reshape(*moved.shape[:2], -1).sum(axis=2))

    def _partners(self, axis: int, scores: Floats, least: float) -> Integers:
        """The partner axis's clusters that score most, if over `least`."""
        best = np.flatnonzero((scores > least) & (self.sizes[partner(axis)] > 0))
        return best[np.argsort(-scores[best], kind="stable")[:N_PARTNERS]]

    def _partner_name(self, axis: int, cluster: int) -> str:
        return f"{self.about.names[partner(axis)]} cluster {cluster}"

    def _partner_list(self, axis: int, clusters: Integers, values: Floats, form: str) -> str:
        parts = listing(f"{cluster}\xa0({form.format(values[cluster])})" for cluster in clusters)
        return f"{self.about.names[partner(axis)]} cluster{'s' * (len(clusters) > 1)} {parts}"

    @property
    def _room(self) -> Floats:
        """The combinations of ids in each cell."""
        return np.asarray(np.prod(np.meshgrid(*self.sizes, indexing="ij"), axis=0, dtype=float))


class CountReading(Reading):
    """Of a density or a recommender."""

    measure = "Share of the data"
    note = "A ratio compares a pair of clusters with what their shares alone would give."

    def lifts(self, axis: int = 0) -> Floats:
        if self.about.is_recommender:
            return self._facing(self.cells, axis)
        cells = self._facing(self.cells, axis)
        return np.asarray(cells / np.outer(cells.sum(axis=1), cells.sum(axis=0)))

    def _account(self, axis: int, cluster: int) -> Account:
        share = percent(self._shares[axis][cluster])
        if len(self.sizes) == 1:
            return Account(f"{share} of the data", share, [])
        lifts = self._lifts[axis][cluster]
        best = self._partners(axis, lifts, LEAST_LIFT)
        lines = [Line("Goes with", self._partner_list(axis, best, lifts, "{:.1f}" + TIMES))][
            : len(best)
        ]
        name = f"With {self._partner_name(axis, best[0])}" if lines else "Like the whole"
        if partner(axis) == self.listed and (marks := self._marks(axis, cluster)):
            name, lines = _name_from(marks), [Line("Set apart by", listing(marks)), *lines]
        return Account(name, share, lines)

    def _marks(self, axis: int, cluster: int) -> list[str]:
        if self.about.is_density:
            return self._titled(self._distinctive[axis][cluster])
        return self._best_ids(self._divergences, cluster)

    @cached_property
    def _lifts(self) -> list[Floats]:
        return list(map(self.lifts, range(len(self.sizes))))

    @cached_property
    def _distinctive(self) -> list[dict[int, list[Any]]]:
        return [self.model.distinctive_values(axis, N_LISTED) for axis in range(len(self.sizes))]

    @cached_property
    def _picks(self) -> Entries:
        picks = tastes.rated_entries(self.model)
        assert picks is not None
        return picks

    @cached_property
    def _shares(self) -> list[Floats]:
        if self.about.is_density:
            moved = (np.moveaxis(self.cells, axis, 0) for axis in range(self.cells.ndim))
            return [cells.reshape(len(cells), -1).sum(axis=1) for cells in moved]
        return [
            np.bincount(clusters[codes], minlength=len(sizes)) / len(codes)
            for clusters, codes, sizes in zip(
                self.clusters, self._picks.codes, self.sizes, strict=True
            )
        ]

    @cached_property
    def _divergences(self) -> csr_array:
        """A recommender's counterpart of a density's `distinctive_values`."""
        assert self.listed is not None
        axis, (codes, ones) = partner(self.listed), self._picks
        shape = len(self.sizes[axis]), len(self.about.ids[self.listed])
        table = csr_array((ones, (self.clusters[axis][codes[axis]], codes[self.listed])), shape)
        within = table.data / np.repeat(table.sum(axis=1), np.diff(table.indptr))
        table.data = rel_entr(within, table.sum(axis=0)[table.indices] / len(ones))
        return table


class ClassReading(Reading):
    measure = "Classes"
    note = "A share is of all the combinations of ids, by the class predicted for their clusters."

    def _account(self, axis: int, cluster: int) -> Account:
        classes = self.about.classes
        assert classes is not None
        cells = np.take(self.cells, [cluster], axis)
        codes = Vocabulary(pd.Index(classes)).encode(cells.ravel()).reshape(cells.shape)
        room = np.take(self._room, [cluster], axis)
        shares = totals(codes.ravel(), room.ravel()) / room.sum()
        usual, *others = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        lines = []
        for code in others[:N_PARTNERS]:
            best = self._partners(axis, self._facing(room * (codes == code), axis)[0], 0)
            partners = listing(self._partner_name(axis, other) for other in best)
            lines.append(Line(f"{classes[code]} ({percent(shares[code])}) chiefly with", partners))
        name = f"{percent(shares[usual])} {classes[usual]}"
        return Account(name, str(1 + len(others)), lines)


class GraphReading(Reading):
    """Of links if most pairs have none, and otherwise of measured weights."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.listed = None if self.listed is None else 0
        self.weights = np.nan_to_num(self.cells.astype(float))
        about, pairs = self.about, self._room - np.diag(self.sizes[0])
        is_sparse = self.entries and np.count_nonzero(self.entries.values) < pairs.sum() / 2
        self.has_links = bool(
            (about.facts.get("degree_corrected") or (is_sparse and about.unlisted_are_zero))
            and self.weights.min() >= 0
        )
        # What joins two groups: their links, or how far their mean weight is above the usual.
        usual = (self.weights * pairs).sum() / max(pairs.sum(), 1)
        self.ties = self.weights * pairs if self.has_links else (self.weights - usual).clip(0)
        self.measure = "Links inside" if self.has_links else "Mean weight inside"
        self.note = "Links count by their weight, in either direction." * self.has_links

    def _account(self, axis: int, cluster: int) -> Account:
        return self._of_links(cluster) if self.has_links else self._of_weights(cluster)

    def _of_links(self, group: int) -> Account:
        ties, sizes = self.ties[group] + self.ties[:, group], self.sizes[0]
        if not ties.any():
            return Account("No links", "", [])
        shares, volumes = ties / ties.sum(), self.ties.sum(axis=0) + self.ties.sum(axis=1)
        best = self._partners(0, np.where(np.arange(len(sizes)) == group, 0, shares), 0.02)
        degree = ties.sum() / sizes[group] / (1 + self.about.is_symmetric)
        lines = [
            Line("Linked to", listing(f"group\xa0{g}\xa0({percent(shares[g])})" for g in best))
        ]
        lines = [*lines[: len(best)], Line("Links for each node", number(degree))]
        if len(best) and shares[group] < volumes[group] / volumes.sum():
            name = f"Tied to group {best[0]}"
        else:
            name = ("Loose", "Open", "Close-knit")[int(np.digitize(shares[group], [0.4, 0.7]))]
            name += f", near group {best[0]}" if len(best) and len(sizes) > 2 else ""
        return Account(name, percent(shares[group]), lines)

    def _of_weights(self, group: int) -> Account:
        weights, sizes = self.weights[group], self.sizes[0]
        others = np.flatnonzero((sizes > 0) & (np.arange(len(sizes)) != group))
        ranked = others[np.argsort(-weights[others], kind="stable")]
        n = min(N_PARTNERS, (len(ranked) + 1) // 2)
        lines = [
            Line(
                label, listing(f"group\xa0{other}\xa0({number(weights[other])})" for other in found)
            )
            for label, found in [("Highest to", ranked[:n]), ("Lowest to", ranked[n:][::-1][:n])]
            if len(found)
        ]
        name = f"Mean {number(np.average(weights, weights=sizes))} to all"
        return Account(name, number(weights[group]) if sizes[group] > 1 else "", lines)


def _name_from(ids: list[str]) -> str:
    """The first, and the next few while they fit on a line."""
    names = [listing(ids[:n]) for n in range(N_NAMING, 0, -1)]
    return next((name for name in names if len(name) <= LONGEST_NAME), names[-1])


def partner(axis: int) -> int:
    """The axis against which another's clusters are described."""
    return int(axis == 0)
