// Follows the server's events, and says so when they stop.

import { Card, setText } from "./person.js";

// The server sends something twice a second.
const SILENCE_MS = 2000;
const COMPACT_FROM = 10;
const [people, lost, compact, dialog] = ["people", "lost", "compact", "newcomer"].map((id) => document.getElementById(id));
const cards = new Map();
let modelJson, events, watchdog;

function connect() {
  events?.close();
  events = new EventSource("api/events");
  let quickestMs;
  events.addEventListener("model", (event) => {
    useModel(event.data);
    quickestMs = Infinity;
  });
  events.addEventListener("message", (event) => {
    const message = JSON.parse(event.data);
    // Events that queue up on a slow link are old news: the watchdog then starts afresh.
    const travelMs = Date.now() - 1000 * message.sent_s;
    quickestMs = Math.min(quickestMs, travelMs);
    if (travelMs > quickestMs + SILENCE_MS) return events.close();
    message.people.forEach((person) => cards.get(person.id).update(person));
    setText(lost, "");
    watch();
  });
  events.addEventListener("error", disconnected);
  watch();
}

function watch() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    disconnected();
    connect();
  }, SILENCE_MS);
}

function disconnected() {
  setText(lost, "✕ The connection to the monitor is lost. Nothing here is current.");
  cards.forEach((card) => card.showPresent("lost", null));
}

function useModel(json) {
  // After a mere break in the connection the cards stay, with any note that is being typed.
  if (json === modelJson) return;
  const model = JSON.parse((modelJson = json));
  setText(document.getElementById("reading"), model.reading);
  setText(document.getElementById("saving"), model.saved_to ? `Saving to ${model.saved_to}` : "Not saved to a file (no --out)");
  cards.clear();
  for (let id = 1; id <= model.people; id++) cards.set(id, new Card(id, model, { onNewPerson }));
  people.replaceChildren(...[...cards.values()].map((card) => card.element));
  setCompact(cards.size >= COMPACT_FROM);
}

function setCompact(on) {
  people.classList.toggle("compact", on);
  compact.ariaPressed = String(on);
}

function onNewPerson(card) {
  const form = dialog.querySelector("form");
  form.reset();
  setText(form.querySelector(".subject"), card.person.subject);
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    card.post("new", { subject: form.elements.subject.value }, "No new person was started");
  };
  dialog.showModal();
}

compact.addEventListener("click", () => setCompact(compact.ariaPressed !== "true"));
dialog.querySelector(".cancel").addEventListener("click", () => dialog.close());
connect();
