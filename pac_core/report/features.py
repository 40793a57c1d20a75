"""The findings of the models of many columns: a tree's rules or branches, and a ranking."""

from typing import Any

import pandas as pd

from pac_core.base.description import Description
from pac_core.bounds.certificate import round_up
from pac_core.models.tree.rules import Among
from pac_core.plots.diagrams import nodes_figure
from pac_core.plots.model import feature_ranking
from pac_core.report.tables import Findings, Line, Table, counted, listing, number, percent

MOST_RULES, MOST_FEATURES, MOST_VALUES = 30, 20, 12

# A column of more categories than this is taken for ids, which a page names only on request.
MOST_CATEGORIES = 50


def rule_findings(model: Any, about: Description, listed: int | None) -> Findings:
    rules = model.rules(MOST_RULES)
    named, total = rules[rules.conditions.notna()], rules.rows.sum()
    if len(named) == len(rules):
        summary = f"{counted(len(rules), 'rule')} decide{'s' * (len(rules) == 1)} every prediction."
    else:
        covered = (
            f" They cover {percent(named.rows.sum() / total)} of the fitted rows." if total else ""
        )
        summary = f"These are the first {len(named)} rules; rules() lists more.{covered}"
    rows: list[list[str | list[Line]]] = []
    for place, rule in enumerate(rules.to_dict("records"), 1):
        parts = (rule["conditions"] or {}).items()
        lines = [
            Line("and" * (i > 0), _condition(about, listed, *part)) for i, part in enumerate(parts)
        ]
        is_rest, size = rule["conditions"] is None, rule["rows"]
        rows.append(
            [
                "" if is_rest else str(place),
                lines or rule["rule"],
                "" if is_rest else str(rule["class"]),
                f"{size:,}" if total else "",
                percent(rule["correct"] / size) if size else "",
            ]
        )
    note = "Each row meets exactly one rule. “Right” is on the fitted rows, which flatters it."
    table = Table("The rules", note, ["No.", "If", "Then", "Rows", "Right"], rows, (0, 3, 4), 2)
    return Findings(summary, [table], {"tree": nodes_figure(model.nodes(), True)})


def branch_findings(model: Any) -> Findings:
    """Of a tree density: which columns each node joins."""
    nodes, below = model.nodes(), dict[Any, list[Any]]()
    rows: list[list[str | list[Line]]] = []
    for name, node in zip(nodes.index, nodes.to_dict("records"), strict=True):
        if name in below and name != nodes.index[-1]:
            columns = [Line("", _some(below[name]))]
            rows.append([str(name), columns, f"{node['clusters']:,}", number(node["information"])])
        below.setdefault(node["parent"], []).extend(below.get(name, [name]))
    n_columns = len(below.get(nodes.index[-1], [None]))
    summary = f"{counted(n_columns, 'column')}, joined in a tree so that related ones are close."
    note = (
        "Each branch sums up its columns in a few clusters, which is all that the rest depend on."
    )
    table = Table("The branches", note, ["Branch", "Columns", "Clusters", "Nats"], rows, (2, 3), 0)
    return Findings(summary, [table] * bool(rows), {"tree": nodes_figure(nodes, False)})


def ranking_findings(ranking: pd.DataFrame) -> Findings:
    n_proven = int(ranking.beats_constant.sum())
    summary = (
        f"Taken alone, {n_proven:,} of {counted(len(ranking), 'feature')} would beat a constant "
        f"prediction even at their bounds. The best is “{ranking.index[0]}”."
    )
    best = ranking.head(MOST_FEATURES)
    rows: list[list[str | list[Line]]] = [
        [str(place), str(name), number(loss), round_up(bound), "yes" if beats else "no"]
        for place, (name, loss, bound, beats) in enumerate(
            zip(best.index, best.training_loss, best.bound, best.beats_constant, strict=True), 1
        )
    ]
    header = ["No.", "Feature", "Training loss", "Bound", "Beats a constant"]
    table = Table("The best features", "", header, rows, (0, 2, 3), 1)
    return Findings(summary, [table], {"ranking": feature_ranking(ranking)})


def _condition(about: Description, listed: int | None, column: Any, condition: Any) -> str:
    axis = about.columns.index(column)
    name = column if isinstance(column, str) else f"column {column}"
    if not isinstance(condition, Among) or condition.values == (None,):
        return str(condition.text(name))
    n, how_many = len(condition.values), "none" if condition.negated else "one"
    if len(about.ids[axis]) > MOST_CATEGORIES and axis != listed:
        return f"{name} is {how_many} of {counted(n, 'unlisted id')}"
    if n > MOST_VALUES:
        return f"{name} is {how_many} of {_some(list(condition.values))}"
    return condition.text(name)


def _some(parts: list[Any]) -> str:
    more = len(parts) - MOST_VALUES
    return listing(parts[:MOST_VALUES]) + f" and {more:,} more" * (more > 0)
