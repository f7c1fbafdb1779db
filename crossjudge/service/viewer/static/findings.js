// The findings, on the diff if there is one, with the argument for and against each.

import { get, path } from "./api.js";
import { diffWith } from "./diff.js";
import { badge, h, nothing, prose } from "./dom.js";
import { kept } from "./tabs.js";
import { triageOf } from "./triage.js";

export function findingsTab(view) {
  let change;
  const key = () => [view.moment.findings, view.moment.report.head, view.isPast];

  return kept(key, async () => {
    const { findings, report } = view.moment;
    const triaging = findings.length > 0 && report.head && !view.isPast;
    change ??= await get(path`/api/viewer/runs/${view.run}/change`);
    const triage = triaging ? await triageOf(view) : null;
    const draw = (finding, onLine) => card(finding, onLine, triage);
    const [files, elsewhere] = diffWith(change.files, findings, draw);
    return h("div", {},
      !findings.length && nothing(report.complete ? "No findings." : "No findings so far. The check is not whole."),
      triage?.tally,
      change.too_large && h("p", { class: "warning" }, "The diff is too large to show here."),
      files.length > 0 && elsewhere.length > 0 && h("h2", {}, "Not on a line of the diff"),
      elsewhere.map((finding) => draw(finding, false)),
      files);
  });
}

function card(finding, onLine, triage) {
  const { id, title, tone, marks, voices } = finding;
  const said = Map.groupBy(voices, ({ side }) => side);
  const place = [finding.path, finding.line].filter(Boolean).join(":");
  const voice = ({ who, text }) => h("p", {}, h("strong", {}, `${who}: `), prose(text));
  const side = (name, own = []) =>
    h("section", { class: name.toLowerCase(), "aria-label": name },
      h("h4", {}, name),
      own.length ? own.map(voice) : h("p", { class: "quiet" }, "Nothing was said."));
  return h("article", { class: `card finding ${tone}`, tabindex: 0, "aria-label": title, "data-item": true, "data-key": id },
    h("div", { class: "facts" },
      h("h3", {}, prose(title ?? id)),
      marks.map((mark, index) => badge(mark, index ? "quiet" : tone)),
      h("span", { class: "place" }, onLine || !place ? id : `${id} · ${place}`)),
    !onLine && excerpt(finding),
    finding.contestable || said.has("against")
      ? h("div", { class: "argument" }, side("For", said.get("for")), side("Against", said.get("against")))
      : said.get("for")?.map(voice),
    said.get("aside")?.map(voice),
    triage?.controls(id));
}

function excerpt({ excerpt: lines, line }) {
  return lines?.length > 0 && h("div", { class: "excerpt" }, lines.map(({ number, text }) =>
    h("div", { class: number === line ? "line marked" : "line" },
      h("span", { class: "number" }, number), h("span", {}, text))));
}
