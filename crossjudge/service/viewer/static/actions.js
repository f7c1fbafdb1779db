// What can be done to a run.

import { download, path, post } from "./api.js";
import { button, h } from "./dom.js";

async function act(view, verb, body) {
  await post(path`/api/runs/${view.run}/${verb}`, body);
  await view.goTo(null);
}

export function actions(view) {
  const { run, mayWrite, moment: { latest, report } } = view;
  const resumable = latest.head && !latest.complete && !report.questions.length;
  return h("div", { class: "actions" },
    mayWrite && !latest.head && button("Cancel run", () => act(view, "cancel")),
    mayWrite && resumable && button("Resume", () => act(view, "resume"), { class: "primary" }),
    button("Save report", () => download(path`/api/runs/${run}?format=html`, `${run}.html`)),
    button("Export log", () => download(path`/api/runs/${run}/export`, `${run}.jsonl`)));
}

export function questions(view) {
  const { latest, report } = view.moment;
  if (view.isPast || latest.outcome !== "paused") return null;
  const answer = (label, kind, id) =>
    button(label, () => act(view, "answers", { [kind]: [id] }), { "data-key": `${kind} ${id}` });
  return report.questions.map(({ id, text, why }) =>
    h("section", { class: "card warning" },
      h("h3", {}, "This run waits for a person"),
      h("pre", {}, text),
      h("p", {}, why),
      view.mayWrite && h("div", { class: "actions" }, answer("Allow", "approve", id), answer("Refuse", "deny", id))));
}
