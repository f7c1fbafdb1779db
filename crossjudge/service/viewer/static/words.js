// How outcomes, times and counts are put.

import { badge, h } from "./dom.js";

const TONES = { pass: "good", blocked: "bad", damaged: "bad" };
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const outcome = (word) => badge(word, TONES[word] ?? "warning");
export const when = (time) => h("time", { datetime: time }, WHEN.format(new Date(time)));
export const seconds = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;
export const dollars = (cost) => (cost == null ? "unknown" : `$${Number(cost).toFixed(4)}`);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
