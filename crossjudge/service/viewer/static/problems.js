// Telling the user what went wrong.

import { button, h, replace } from "./dom.js";

const box = document.getElementById("problem");

export function clearProblem() {
  box.hidden = true;
}

export function showProblem(error) {
  replace(box, h("span", {}, error.message), button("Close", clearProblem));
  box.hidden = false;
}
