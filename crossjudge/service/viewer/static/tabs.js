// Tabs. Each is a function that returns, or promises, its content.

import { button, h, replace } from "./dom.js";
import { onKey } from "./keys.js";

export function tabs(first, onchange, contents) {
  const names = Object.keys(contents);
  const panel = h("div", { id: "tab-panel", role: "tabpanel" });
  const buttons = names.map((name, index) => {
    onKey(String(index + 1), () => choose(index));
    return button(name, () => choose(index), { role: "tab", "aria-controls": "tab-panel" });
  });
  let at = Math.max(0, names.findIndex((name) => name.toLowerCase() === first));
  let asked = 0;

  async function update() {
    buttons.forEach((each, index) => {
      each.setAttribute("aria-selected", index === at);
      each.tabIndex = index === at ? 0 : -1;
    });
    const turn = ++asked;
    let content;
    try {
      content = await contents[names[at]]();
    } catch (error) {
      content = h("p", { class: "alerts bad", role: "alert" }, error.message);
    }
    if (turn !== asked) return;
    panel.setAttribute("aria-label", names[at]);
    if (content !== panel.firstChild) replace(panel, content);
  }

  function choose(index) {
    at = (index + names.length) % names.length;
    buttons[at].focus({ preventScroll: true });
    onchange();
    return update();
  }

  function onkeydown({ key }) {
    const index = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
    if (index !== undefined) choose(index);
  }

  const list = h("div", { role: "tablist", "aria-label": "Views of the run", onkeydown }, buttons);
  return { element: h("div", {}, list, panel), update, chosen: () => names[at].toLowerCase() };
}

// Keeps content, and so what the user has opened or typed in it, until `key()` changes.
export function kept(key, build) {
  let last;
  let content;
  return async () => {
    const now = JSON.stringify(key());
    if (now !== last) [content, last] = [await build(), now];
    return content;
  };
}
