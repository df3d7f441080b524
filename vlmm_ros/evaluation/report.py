"""The results as one self-contained page."""

from collections.abc import Iterator, Mapping

from vlmm_ros.evaluation.markup import Markup, page, picture, table, tag
from vlmm_ros.evaluation.plots import as_svg, plot_forecast_errors
from vlmm_ros.evaluation.spotting import LATEST
from vlmm_ros.evaluation.staging import GAP, OURS, RATE
from vlmm_ros.evaluation.summary import LOOPS, Json

PLOTTED_INPUTS = 50  # a plot of tracks adds a third of a megabyte to the page
ABSENT = "\N{EN DASH}"

_KEPT_TITLES = {
    "occlusions": "Labels kept through occlusion",
    "hidden_stretches": "Labels kept through hidden stretches",
}


def report(results: Json, track_plots: Mapping[str, str]) -> str:
    """`track_plots` holds an SVG for each input that was scored, by its path."""
    pooled, inputs, cpu = results["pooled"], results["inputs"], results["cpu_ms_per_frame"]
    subject = inputs[0]["path"] if len(inputs) == 1 else f"{len(track_plots)} of {len(inputs)} inputs, pooled"
    main = list(headlines(pooled, cpu["pooled"]))
    tiles = (tag("div", name, tag("b", value), note, kind="tile") for name, value, note in main)
    content = [
        tag("h1", "Hand tracking evaluation"),
        tag("p", f"{subject}: {pooled['frames']:,} frames, {pooled['seconds']:,.0f} s, {pooled['tracks']:,} tracks"),
        *(tag("p", f"Not evaluated: {each['error']}", kind="error") for each in inputs if each["error"]),
        *(_warnings(inputs[0]) if len(inputs) == 1 else ()),
        tag("div", *tiles, kind="tiles"),
    ]
    if len(inputs) == 1:
        content += [_tracks(track_plots[subject]), *_sections(pooled, cpu["pooled"])]
    else:
        scored = [each for each in inputs if each["figures"]]
        content += [
            *_sections(pooled, cpu["pooled"]),
            tag("h2", "Each input"),
            _overview([name for name, _, _ in main], scored, cpu["inputs"]),
        ]
        for number, each in enumerate(scored):
            path, warnings = each["path"], _warnings(each)
            plot = _tracks(track_plots[path]) if number < PLOTTED_INPUTS else None
            details = plot, *_sections(each["figures"], cpu["inputs"][path], plots=False)
            note = tag("span", f" {len(warnings)} to note", kind="warning") if warnings else None
            content.append(tag("details", tag("summary", path, " ", note), *warnings, *details))
    return page("vlmm evaluate", *content, tag("h2", "Set-up"), _setup(results))


def headlines(figures: Json, cpu: Mapping[str, float]) -> Iterator[tuple[str, str, str]]:
    """The name, value and a remark for each main figure that was measured."""
    if identity := figures["identity"]:
        closed = identity["with_feedback"]
        yield "IDF1", f"{closed['idf1']:.3f}", f"id switches: {closed['id_switches']}"
    for kind, kept in figures["labels_kept"].items():
        if kept:
            name = "Labels kept" if kind == "occlusions" else "Labels kept, staged"
            yield name, f"{kept['with_feedback']} of {kept['count']}", f"{kept['without_feedback']} without feedback"
    for unit, forecast in figures["forecast_error"].items():
        others = {method: error for method, error in forecast["mean"].items() if method != OURS}
        best = min(others, key=others.__getitem__)
        remark = f"best baseline: {_figure(others[best])}, {best}"
        yield f"Forecast error, {unit}", _figure(forecast["mean"][OURS]), remark
    if gestures := figures["gestures"]:
        remark = f"precision {_share(gestures['precision'])}, recall {_share(gestures['recall'])}"
        yield "Gestures right", f"{gestures['right']} of {gestures['performed']}", remark
    stages = sum(cpu.values()) - cpu["reading"]
    yield "CPU a frame", f"{stages:.2f} ms", f"and {cpu['reading']:.2f} ms to read it"


def _figure(value: float | None) -> str:
    return ABSENT if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _share(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.0%}"


def _section(title: str, explanation: str, *content: Markup) -> Markup:
    return tag("section", tag("h3", title), tag("p", explanation), tag("div", *content, kind="pair"))


def _warnings(entry: Json) -> list[Markup]:
    return [tag("p", warning, kind="warning") for warning in entry["warnings"]]


def _tracks(svg: str) -> Markup:
    explanation = "A line that changes colour has lost its label. At most two minutes of one sequence are shown."
    return _section("Tracks", explanation, picture(svg, "Each track's position against time"))


def _sections(figures: Json, cpu: Mapping[str, float], plots: bool = True) -> Iterator[Markup]:
    if figures["identity"] or any(figures["labels_kept"].values()):
        yield _identity(figures)
    for unit, errors in figures["position_error"].items():
        yield _position_error(unit, errors)
    for unit, forecast in figures["forecast_error"].items():
        yield _forecast_error(unit, forecast, plots)
    if figures["gestures"]:
        yield _gestures(figures["gestures"])
    elif announced := figures["gestures_announced"]:
        yield _section("Gestures", "There is no truth to score them by.", table(("", "Announced"), announced.items()))
    timing = table(("", *cpu), [("ms", *(f"{each:.3f}" for each in cpu.values()))])
    yield _section("Time per stage", "CPU time for each frame, with feedback.", timing)


def _identity(figures: Json) -> Markup:
    rows = []
    if identity := figures["identity"]:
        rows.append(["IDF1", *(f"{identity[loop]['idf1']:.3f}" for loop in LOOPS)])
        for key in ("id_switches", "misses", "false_positives"):
            rows.append([key.replace("_", " ").capitalize(), *(f"{identity[loop][key]:,}" for loop in LOOPS)])
    for kind, kept in figures["labels_kept"].items():
        if kept:
            rows.append([_KEPT_TITLES[kind], *(f"{kept[loop]} of {kept['count']}" for loop in LOOPS)])
    explanation = "The same frames are tracked twice: with the forecasts fed back, and with the tracker coasting alone."
    return _section("Identity", explanation, table(("", "With feedback", "Without feedback"), rows))


def _position_error(unit: str, errors: Json) -> Markup:
    titles = {
        "seen": "In sight",
        "hidden_with_feedback": "Hidden, with feedback",
        "hidden_without_feedback": "Hidden, without feedback",
    }
    rows = [
        (title, f"{spread['count']:,}", *(_figure(spread[key]) for key in ("mean", "median", "p90")))
        for kind, title in titles.items()
        if (spread := errors[kind])
    ]
    explanation = f"Distance to the true hand. A track within {_figure(errors['tolerance'])} of a hand is on it."
    header = "", "Hand-frames", "Mean", "Median", "90th percentile"
    return _section(f"Position error, {unit}", explanation, table(header, rows))


def _forecast_error(unit: str, forecast: Json, plot: bool) -> Markup:
    explanation = (
        f"A hand was hidden {forecast['hidden_hands']:,} times for {GAP / RATE:.2f} s, and its forecast scored against"
        f" the {' and the '.join(forecast['against'])}. It was inside the stated 90% radius"
        f" {_share(forecast['inside_radius'])} of the time."
    )
    curves = forecast["by_horizon"]
    rows = [(method, _figure(mean), _figure(curves[method][-1])) for method, mean in forecast["mean"].items()]
    content = [table(("", "Mean", "At the end"), rows)]
    if plot:
        svg = as_svg(plot_forecast_errors(forecast["horizons"], curves, unit))
        content.insert(0, picture(svg, "Each method's error against horizon"))
    return _section(f"Forecast error, {unit}", explanation, *content)


def _gestures(gestures: Json) -> Markup:
    rows = [
        ("Precision", _share(gestures["precision"])),
        ("Recall", _share(gestures["recall"])),
        ("F1", _figure(gestures["f1"])),
        ("False events a minute", _figure(gestures["false_per_minute"])),
        ("Median delay after the end, s", _figure(gestures["delay"] and gestures["delay"]["median"])),
    ]
    explanation = f"A gesture counts if it is announced between its start and {LATEST} s after its end."
    return _section("Gestures", explanation, table(("Score", ""), rows), _confusion(gestures))


def _confusion(gestures: Json) -> Markup:
    counts = {(each["performed"], each["announced"]): each["count"] for each in gestures["confusion"]}
    labels, untaught = [*sorted({label for pair in counts for label in pair if label}), None], set(gestures["untaught"])
    columns = [label for label in labels if label not in untaught]

    def cell(true: str | None, said: str | None) -> str:
        kind = "right" if said == (None if true in untaught else true) else "wrong"
        return tag("span", counts[true, said], kind=kind) if (true, said) in counts else "\N{MIDDLE DOT}"

    def title(label: str | None) -> str:
        return tag("i", "nothing") if label is None else f"{label} (untaught)" if label in untaught else label

    header = "Performed \N{DOWNWARDS ARROW}, announced \N{RIGHTWARDS ARROW}", *map(title, columns)
    return table(header, [(title(true), *(cell(true, said) for said in columns)) for true in labels])


def _overview(columns: list[str], inputs: list[Json], cpu: Mapping[str, Mapping[str, float]]) -> Markup:
    values = [{name: value for name, value, _ in headlines(each["figures"], cpu[each["path"]])} for each in inputs]
    rows = [
        (each["path"], f"{each['figures']['frames']:,}", *(row.get(name, ABSENT) for name in columns))
        for each, row in zip(inputs, values, strict=True)
    ]
    return tag("section", table(("Input", "Frames", *columns), rows))


def _setup(results: Json) -> Markup:
    rows = [("config SHA-256", results["config_sha256"])]
    for kind in ("model", "skin_model"):
        file = results[kind]
        rows += [(kind, file["path"]), (f"{kind} SHA-256", file["sha256"])] if file else [(kind, "none given")]
    rows += [(name, "default" if value is None else value) for name, value in results["options"].items()]
    parameters = [
        (f"{node}.{name}", value) for node, values in results["config"].items() for name, value in values.items()
    ]
    config = tag("details", tag("summary", "Every parameter"), table(("Parameter", "Value"), parameters))
    return tag("div", tag("section", table(("", ""), rows)), config)
