// A diff, with cards under the lines that they are about.

import { badge, folded, h } from "./dom.js";

const KINDS = { "+": "added", "-": "removed", "@": "hunk" };
const MOST_ROWS_OPEN = 400;

// Returns the files' elements, and the findings that belong to none of their lines.
export function diffWith(files, findings, card) {
  const left = new Set(findings);
  const isSmall = files.reduce((sum, file) => sum + file.rows.length, 0) <= MOST_ROWS_OPEN;
  const elements = files.map((file) => {
    const under = new Map();
    for (const finding of left) {
      const column = finding.side === "old" ? 1 : 2;
      const row = finding.path === file.path && finding.line && file.rows.find((each) => each[column] === finding.line);
      if (row) {
        under.set(row, [...(under.get(row) ?? []), finding]);
        left.delete(finding);
      }
    }
    const build = () => file.rows.map((row) => [line(row, under.has(row)), under.get(row)?.map((each) => card(each, true))]);
    return folded(summary(file), build, { class: "panel file", open: isSmall || under.size > 0 });
  });
  return [elements, [...left]];
}

function summary({ path, old_path: from, change, added, removed }) {
  return [
    h("strong", { class: "path" }, from ? `${from} → ${path}` : path),
    change !== "modified" && badge(change, "quiet"),
    added === null ? badge("binary", "quiet") : [badge(`+${added}`, "good"), badge(`−${removed}`, "bad")],
  ];
}

function line([marker, old, now, pieces], flagged) {
  return h("div", { class: `line ${KINDS[marker] ?? ""}${flagged ? " flagged" : ""}` },
    h("span", { class: "number" }, old),
    h("span", { class: "number" }, now),
    h("span", { class: "marker" }, marker === "@" ? "" : marker),
    h("span", {}, pieces.map(([kind, text]) => (kind ? h("span", { class: kind }, text) : text))));
}
