// The bar of actions that appears once results are marked or selected.
import { Unsent } from "./unsent.js";

const MARKS = "[name=like], [name=dislike]";
const TICKS = ".tile [name=chosen]";
const all = (selector) => [...document.querySelectorAll(selector)];

export function tray(element) {
  const [refine, selection] = [element.querySelector("[data-refine]"), element.querySelector("form")];
  const results = JSON.parse(document.getElementById("result-ids").textContent).map(String);
  const unsent = new Unsent(element.dataset.tray);

  const show = () => {
    // A result may be marked in the panel too, and is never both liked and disliked.
    for (const box of all(MARKS)) {
      if (box.value in unsent.thumbs) box.checked = unsent.thumbs[box.value] === box.name;
    }
    for (const box of all(TICKS)) box.checked = unsent.ticks.has(box.value);
    const loaded = new Set(all(TICKS).map(({ value }) => value));
    const isComplete = !document.querySelector(".columns .more");
    const chosen = results.filter((id) => unsent.ticks.has(id) && (loaded.has(id) || !isComplete));
    const further = chosen.filter((id) => !loaded.has(id));
    selection.querySelector("[data-unloaded]").replaceChildren(...further.map(hiddenTick));
    selection.querySelector("[role=status]").textContent =
      `${chosen.length} selected` + (further.length ? `, ${further.length} of them further down` : "");
    refine.hidden = all(MARKS).every((box) => box.checked === box.defaultChecked);
    selection.hidden = !chosen.length;
    element.hidden = refine.hidden && selection.hidden;
  };

  document.addEventListener("change", ({ target }) => {
    if (target.matches(MARKS)) unsent.thumbs[target.value] = target.checked && target.name;
    if (target.matches(TICKS)) unsent.ticks[target.checked ? "add" : "delete"](target.value);
    show();
  });
  for (const button of element.querySelectorAll("[data-select]")) {
    button.addEventListener("click", () => {
      if (button.dataset.select === "none") unsent.ticks.clear();
      else for (const { value } of all(TICKS)) unsent.ticks.add(value);
      show();
    });
  }

  const { tags } = selection.elements;
  tags.value = unsent.tags;
  tags.addEventListener("input", () => (unsent.tags = tags.value));
  selection.addEventListener("submit", ({ submitter }) => submitter?.matches("[data-download]") || (unsent.tags = ""));

  const query = document.getElementById("query");
  const crop = query.elements.crop?.value;
  query.addEventListener("submit", ({ submitter }) => {
    const isNewQuery = submitter?.matches(".similar") || query.elements.query.files.length;
    if (!isNewQuery) unsent.handOn({ withPlace: submitter !== refine && query.elements.crop?.value === crop });
  });
  document.addEventListener("htmx:load", show);
  // After other listeners, which reset the forms of a page that the back button has restored.
  addEventListener("pageshow", () =>
    setTimeout(() => {
      show();
      unsent.goBack(results.findLastIndex((id) => unsent.thumbs[id]) + 1);
    }),
  );
}

function hiddenTick(value) {
  return Object.assign(document.createElement("input"), { type: "hidden", name: "chosen", value });
}
