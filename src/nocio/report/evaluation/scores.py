"""Figures of the headline: pooled with its interval, and person by person."""

from nocio.report.evaluation.view import View
from nocio.report.page import GREY, Figure

_MOST_NAMED = 40
_MOST_LEVEL = 6  # more names are turned on end
_LONGEST_TICK = 22
_SYMBOLS = ("line-ew-open", "x-thin-open", "diamond-open", "square-open", "triangle-up-open")


def headline(view: View) -> Figure | None:
    if view.pooled(view.focus) is None:
        return None
    names, data = list(view.rows), []
    for place, name in enumerate(names):
        low, high = view.interval(name)
        common = {"showlegend": False, "line": {"color": view.colour(name), "width": 3}}
        data.append(common | {"x": [low, high], "y": [place, place], "mode": "lines", "hoverinfo": "skip"})
        point = {"x": [view.pooled(name)], "y": [place], "mode": "markers", "hoverinfo": "text"}
        text = f"{name}: {view.number(view.pooled(name))}\n{view.span(low, high)}"
        data.append(common | point | {"text": [text], "marker": {"color": view.colour(name), "size": 11}})
    layout = {
        "height": 90 + 30 * len(names),
        "xaxis": {"title": {"text": f"{view.term.label} ({'higher' if view.sign > 0 else 'lower'} is better)"}},
        "yaxis": _ticks(names) | {"range": [len(names) - 0.5, -0.5], "ticklabelstandoff": 8},
    }
    return {"data": data, "layout": layout}


def people(view: View) -> Figure | None:
    if not (order := view.ranked):
        return None
    size, data = 8 if len(order) <= _MOST_NAMED else 5, []
    for name in (*view.models, *view.baselines):
        own, marker = view.by_person(name), {"color": view.colour(name), "size": size}
        if name in view.baselines:
            symbol = _SYMBOLS[view.baselines.index(name) % len(_SYMBOLS)]
            marker |= {"symbol": symbol, "size": size - 1, "line": {"color": GREY, "width": 1.2}}
        values = {"x": range(len(order)), "y": [own.get(who) for who in order], "text": order}
        data.append(values | {"name": name, "mode": "markers", "marker": marker, "hoverinfo": "text+y+name"})
    x_axis = {"title": {"text": "People, the worst first"}, "showgrid": False, "range": [-0.7, len(order) - 0.3]}
    names = _ticks(order) | {"tickangle": -90 if len(order) > _MOST_LEVEL else "auto", "tickfont": {"size": 10}}
    layout = {
        "height": 400,
        "xaxis": x_axis | (names if len(order) <= _MOST_NAMED else {"showticklabels": False}),
        "yaxis": {"title": {"text": view.term.label}},
    }
    return {"data": data, "layout": layout}


def _ticks(names: list[str]) -> dict:
    """Names at 0, 1, …, so that Plotly takes none for a number or a date."""
    texts = [name if len(name) <= _LONGEST_TICK else f"{name[: _LONGEST_TICK - 1]}…" for name in names]
    return {"tickvals": range(len(names)), "ticktext": texts}
