// What each seat saw, and what it was not shown.

import { get, path, query } from "./api.js";
import { button, drawn, folded, h, nothing, replace, verbatim } from "./dom.js";
import { kept } from "./tabs.js";
import { plural } from "./words.js";

export function sightTab(view) {
  const asking = () => view.moment.steps.filter((step) => step.seat);
  let chosen;

  return kept(() => asking().map(({ step, status }) => [step, status]), async () => {
    const steps = asking().map(({ step }) => step);
    if (!steps.length) return nothing("No seat has been asked.");
    const detail = h("div");
    const buttons = steps.map((step) => button(step, () => choose(step), { "data-item": true }));

    async function choose(step) {
      chosen = step;
      buttons.forEach((each, index) => each.setAttribute("aria-pressed", steps[index] === step));
      const url = path`/api/viewer/runs/${view.run}/sight` + query({ step, seq: view.moment.seq });
      const sight = await get(url);
      if (chosen === step) replace(detail, sighted(sight));
    }

    await choose(steps.includes(chosen) ? chosen : steps[0]);
    return h("div", { class: "sidebar" }, h("nav", { "aria-label": "Steps" }, buttons), detail);
  });
}

function sighted({ step, seat, model, family, view, material, exchanges }) {
  const shown = material.filter((each) => each.shown !== "none");
  const withheld = material.filter((each) => each.shown !== "all");
  return [
    h("div", { class: "facts" }, h("h2", {}, step), h("span", { class: "place" }, `${seat} · ${model} · ${family}`)),
    h("div", { class: "columns" }, listing("Saw", "live", shown), listing("Was not shown", "quiet", withheld)),
    h("p", { class: "quiet" }, "Each text of the run was looked for in this step's logged requests. The proof is the blind check, under Verify."),
    h("h2", {}, "Its view"),
    Object.entries(view).map(([name, value]) => {
      const size = typeof value === "string" ? plural(value.length, "character") : plural(value.length ?? 1, "item");
      return folded([h("strong", {}, name), h("span", { class: "place" }, size)], () => verbatim(value));
    }),
    h("h2", {}, "Word for word"),
    folded(h("strong", {}, "Requests and replies"), () => drawn(exchanges)),
  ];
}

function listing(title, tone, material) {
  const groups = Map.groupBy(material, ({ source }) => source);
  const named = ({ name, shown }) => (shown === "part" ? `${name} (in part)` : name);
  return h("section", { class: `card ${tone}`, "aria-label": title },
    h("h3", {}, title),
    groups.size === 0 && h("p", { class: "quiet" }, "Nothing was found."),
    h("ul", {}, [...groups].map(([source, own]) =>
      h("li", {}, h("strong", {}, `${source}: `), own.map(named).join(", ")))));
}
