// Single-key shortcuts. Everything that they do has a control as well.

const actions = new Map();
const toggle = document.getElementById("shortcuts");
const TYPING = "textarea, select, input:not([type=range], [type=checkbox])";

export const onKey = (key, action) => actions.set(key, action);

function move(by) {
  const items = [...document.querySelectorAll("[data-item]")].filter((e) => e.checkVisibility());
  const at = items.findIndex((item) => item.contains(document.activeElement));
  items[at < 0 ? 0 : at + by]?.focus();
}

onKey("j", () => move(1));
onKey("k", () => move(-1));

toggle.checked = localStorage.getItem("shortcuts") !== "off";
toggle.addEventListener("change", () => localStorage.setItem("shortcuts", toggle.checked ? "on" : "off"));

document.addEventListener("keydown", (event) => {
  // Many layouts need AltGr or Option for the brackets.
  const chord = event.metaKey || (event.ctrlKey !== event.altKey && /^\w$/.test(event.key));
  const busy = event.target.matches(TYPING) || document.querySelector("dialog[open]");
  if (toggle.checked && !chord && !busy && actions.has(event.key)) {
    event.preventDefault();
    actions.get(event.key)();
  }
});
