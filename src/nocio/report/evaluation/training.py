"""What models tell of their own training, from each fold's `curves` and `chosen`."""

from collections import Counter

from nocio.report.evaluation.tables import Table
from nocio.report.evaluation.view import View
from nocio.report.page import Figure, colour

_MOST_FOLDS = 10
_MOST_FEATURES = 20


def curves(view: View) -> dict[str, Figure]:
    """By title, each network's loss over the epochs, a line for each of the first folds."""
    lines: dict[str, list[dict]] = {}
    for name in view.models:
        for fold in view.rows[name].get("folds", [])[:_MOST_FOLDS]:
            for member, losses in fold.get("curves", {}).items():
                own = lines.setdefault(name if member in (name, "") else f"{name}: {member}", [])
                first = not own
                for place, (part, values) in enumerate(losses.items()):
                    line = {"x0": 1, "y": values, "mode": "lines" if values[1:] else "markers", "name": part}
                    style = {"line": {"color": colour(place, opacity=0.7), "width": 1.3}}
                    own.append(line | style | {"legendgroup": part, "showlegend": first})
    layout = {"height": 280, "xaxis": {"title": {"text": "Epoch"}}, "yaxis": {"title": {"text": "Loss"}}}
    return {title: {"data": data, "layout": layout} for title, data in lines.items()}


def selected(view: View) -> dict[str, tuple[Table, str]]:
    """For each model that selects features, those kept most often, and how many a fold kept."""
    tables = {}
    for name in view.models:
        searches = [fold["chosen"] for fold in view.rows[name].get("folds", []) if "chosen" in fold]
        if folds := [[feature for feature, kept in search.items() if kept] for search in searches]:
            counts = Counter(feature for fold in folds for feature in fold).most_common(_MOST_FEATURES)
            rows = [[feature, f"{count} of {len(folds)}"] for feature, count in counts]
            sizes = " to ".join(dict.fromkeys(str(pick(map(len, folds))) for pick in (min, max)))
            tables[name] = Table(["Feature", "Folds that kept it"], rows), sizes
    return tables
