// What a run is, and how it has come out.

import { path } from "./api.js";
import { badge, h } from "./dom.js";
import { dollars, outcome, plural, when } from "./words.js";

const link = (run) => h("a", { class: "place", href: path`/runs/${run}` }, run);

export function heading({ run, protocol, title, started, latest, labels, report }) {
  const { usage, reused_from: origin } = report;
  return h("div", { class: "heading" },
    h("h1", { class: "title" }, title),
    h("div", { class: "facts" },
      outcome(latest.outcome),
      labels.map((mark) => badge(mark, "warning")),
      h("span", { class: "dotted" },
        h("span", {}, protocol),
        h("span", {}, link(run)),
        when(started),
        h("span", {}, plural(usage.calls, "call")),
        h("span", {}, `cost ${dollars(usage.cost_usd)}`),
        origin && h("span", {}, "reuses ", link(origin.run)))));
}
