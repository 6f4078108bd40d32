"""`report.html`: one evaluation, for a colleague to read."""

from nocio.evaluation.results import Results
from nocio.evaluation.run import Evaluation
from nocio.report.evaluation import errors, methods, scores, signals, tables, training, verdict
from nocio.report.evaluation.view import View
from nocio.report.page import MARKS, render


def page(evaluation: Evaluation, results: Results) -> str:
    view, metrics = View(evaluation, results.metrics), results.metrics
    return render(
        "evaluation.html",
        title=metrics["study"]["name"],
        marks=[mark for mark in MARKS if metrics[mark]],
        view=view,
        study=metrics["study"],
        verdicts=verdict.verdicts(view),
        tiles=verdict.tiles(view),
        meanings=verdict.meanings(view),
        headline=scores.headline(view),
        pooled=tables.pooled(view),
        per_person=tables.per_person(view),
        comparisons=tables.comparisons(view),
        episodes=tables.episodes(view),
        people=scores.people(view),
        worst=tables.people(view, most=5),
        everyone=tables.people(view),
        groups=tables.groups(view),
        locked=signals.locked(view),
        timelines=signals.timelines(view),
        alone=tables.alone(view),
        calibration=errors.calibration(view),
        confusions=errors.confusions(view),
        curves=training.curves(view),
        selected=training.selected(view),
        audit=metrics["audit"],
        notes=methods.notes(view),
        methods=methods.paragraph(view),
        provenance=methods.provenance(view),
    )
