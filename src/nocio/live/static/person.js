// One person's card. Users' text is only ever set as text.

import { traceStrip, trendStrip } from "./charts.js";
import { clock, MEANINGS, signalName, STATES, STATUSES } from "./words.js";

const SHORTEST_TREND_S = 60;
const copy = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Rows are [time, text]. A list that has not changed is left alone, and keeps its scroll position. */
function setList(list, rows) {
  const key = JSON.stringify(rows);
  if (list.shown === key) return;
  list.shown = key;
  const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  list.replaceChildren(
    ...rows.map(([time, text]) => {
      const item = make("li", text);
      if (time) item.prepend(make("time", time));
      return item;
    }),
  );
}

export class Card {
  constructor(id, model, { onNewPerson }) {
    Object.assign(this, { id, model, meaning: MEANINGS[model.meaning], element: copy("person") });
    this.person = { episodes: [], notes: [] };
    this.trend = trendStrip(this.part(".trend .chart"), model, this.meaning.format, () => this.person);
    this.signals = Object.fromEntries(model.signals.map((key) => [key, this.addSignal(key)]));
    setText(this.part(".meaning"), this.meaning.name);
    const threshold = model.threshold === null ? "" : ` · dashed: episodes from ${this.meaning.format(model.threshold)}`;
    setText(this.part(".trend figcaption"), `Trend${threshold}`);
    this.part(".new").addEventListener("click", () => onNewPerson(this));
    this.part("form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.addNote(this.part("input"));
    });
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  addSignal(key) {
    const figure = copy("signal");
    this.part(".signals").append(figure);
    setText(figure.querySelector(".name"), signalName(key));
    const strip = traceStrip(figure.querySelector(".chart"), this.model.trace_s);
    return { strip, unit: figure.querySelector(".unit"), quality: figure.querySelector(".quality") };
  }

  async addNote(input) {
    const text = input.value;
    input.value = "";
    // An empty note still marks the moment.
    if (!(await this.post("notes", { text: text.trim() || "Mark" }, "The note was not saved"))) input.value ||= text;
  }

  async post(action, body, failure) {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    let fault = "";
    try {
      const response = await fetch(`api/people/${this.id}/${action}`, request);
      if (!response.ok) fault = (await response.json()).detail;
    } catch {
      fault = "There is no connection.";
    }
    setText(this.part("output"), fault && `${failure}. ${fault}`);
    return !fault;
  }

  update(person) {
    this.person = person;
    this.updateCharts(person);
    this.showPresent(person.state, person.current);
    this.element.ariaLabel = person.subject;
    this.part("input").ariaLabel = `Note on ${person.subject}`;
    setText(this.part(".subject"), person.subject);
    setText(this.part(".recording"), person.recording === person.subject ? "" : person.recording);
    this.part(".simulated").hidden = !person.simulated;
    setText(this.part(".count"), person.episode_count ? `(${person.episode_count})` : "");
    const episode = ({ start_s, end_s, peak }) => [clock(start_s), `${end_s - start_s + 1} s, peak ${this.meaning.format(peak)}`];
    setList(this.part(".episodes"), person.episodes.map(episode).reverse());
    setList(this.part(".notes"), person.notes.map((note) => [clock(note.time_s), note.text]).reverse());
    setList(this.part(".warnings"), person.warnings.map((text) => ["", text]));
  }

  /** Without a current second, no value and no quality is shown. */
  showPresent(state, current) {
    const hasValue = current?.status === "ok";
    this.element.dataset.state = state;
    this.element.dataset.time = current?.time_s ?? "";
    this.element.classList.toggle("alarm", Boolean(current?.alarm));
    this.element.classList.toggle("estimated", hasValue);
    setText(this.part(".state"), state === "running" && this.person.replay ? "▶ Replay" : STATES[state].badge);
    setText(this.part(".estimate"), hasValue ? this.meaning.format(current.estimate) : "–");
    let verdict = current ? STATUSES[current.status] : STATES[state].verdict;
    if (hasValue) verdict = current.alarm ? "▲ Episode" : `at ${clock(current.time_s)}`;
    setText(this.part(".verdict"), verdict);
    for (const [key, { quality }] of Object.entries(this.signals)) {
      const status = current?.quality[key];
      const isGood = status === "ok" || status === "calibrating";
      setText(quality, status ? `${isGood ? "✓" : "✕"} ${STATUSES[status]}` : "–");
      quality.className = `quality ${status ? (isGood ? "good" : "bad") : ""}`;
    }
  }

  updateCharts({ whole, seconds, traces }) {
    const strips = [this.trend, ...Object.values(this.signals).map((signal) => signal.strip)];
    if (whole) strips.forEach((strip) => strip.clear());
    this.trend.add(seconds.map((second) => second.time_s), seconds.map((second) => second.estimate));
    for (const [key, trace] of Object.entries(traces)) {
      this.signals[key].strip.add(trace.times_s, trace.values);
      setText(this.signals[key].unit, trace.unit.replace("uS", "µS"));
    }
    const ends = strips.flatMap((strip) => strip.times.slice(-1));
    const nowS = ends.length ? Math.max(...ends) : 0;
    const startS = this.trend.times.length ? this.trend.times[0] - 1 : Math.floor(nowS);
    this.trend.show(startS, Math.max(nowS, startS + SHORTEST_TREND_S));
    const traceStartS = Math.max(nowS - this.model.trace_s, startS);
    for (const strip of strips.slice(1)) strip.show(traceStartS, traceStartS + this.model.trace_s);
  }
}
