// The selected images, and the bar that acts on them. The tab remembers them for each view.
import { allTicks, watchTicks } from "./ticks.js";

const ACTED = "selection was acted on";
let selection;

export function pageSelection() {
  const form = document.querySelector("[data-selection]");
  return (selection ??= form && new Selection(form));
}

class Selection extends EventTarget {
  // With `matching`, all that match up to an id are selected, and `ids` are the exceptions.
  ids = new Set();
  matching = null;

  constructor(form) {
    super();
    this.form = form;
    watchTicks((boxes) => {
      for (const box of boxes) this.ids[box.checked === !this.matching ? "add" : "delete"](Number(box.value));
      this.#changed();
    });
    form.querySelector("[data-select=all]").addEventListener("click", () => this.#selectAll());
    form.querySelector("[data-select=none]").addEventListener("click", () => this.set([]));
    for (const button of form.querySelectorAll("[data-ask]")) this.#asks(button, document.getElementById(button.dataset.ask));
    document.addEventListener("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog[open]") && this.set([]));
    document.addEventListener("submit", () => sessionStorage.setItem(ACTED, true));
    document.addEventListener("htmx:load", () => this.#show());
    // After other listeners, which reset the forms of a page that the back button has restored.
    addEventListener("pageshow", () => setTimeout(() => this.#restore()));
    if (sessionStorage.getItem(ACTED) && document.querySelector("main > .notice.success")) sessionStorage.removeItem(key());
    sessionStorage.removeItem(ACTED);
    this.#restore();
  }

  get count() {
    return this.matching ? this.matching.count - this.ids.size : this.ids.size;
  }

  set(ids) {
    [this.ids, this.matching] = [new Set(ids), null];
    this.#changed();
  }

  #selectAll() {
    const listed = document.getElementById("matching-ids");
    if (listed) return this.set(JSON.parse(listed.textContent));
    const { matching, upTo } = document.querySelector("[data-matching]").dataset;
    [this.ids, this.matching] = [new Set(), { count: Number(matching), upTo: Number(upTo) }];
    this.#changed();
  }

  #asks(button, dialog) {
    button.addEventListener("click", () => {
      dialog.querySelector("[data-how-many]").textContent = inWords(this.count);
      dialog.showModal();
    });
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    dialog.querySelector("form").addEventListener("formdata", ({ formData }) => {
      for (const [name, value] of new FormData(this.form)) formData.set(name, value);
    });
  }

  #restore() {
    const { ids, matching = null } = JSON.parse(sessionStorage.getItem(key())) ?? {};
    [this.ids, this.matching] = [new Set(ids), matching];
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    this.#show();
  }

  #changed() {
    sessionStorage.setItem(key(), JSON.stringify({ ids: [...this.ids], matching: this.matching }));
    this.#show();
  }

  #show() {
    const { form, ids, matching, count } = this;
    for (const box of allTicks()) {
      const id = Number(box.value);
      box.disabled = Boolean(matching) && id > matching.upTo;
      box.checked = !box.disabled && ids.has(id) === !matching;
    }
    form.hidden = !count;
    form.elements.ids.value = [...ids].join();
    form.elements.up_to.value = matching?.upTo ?? "";
    form.elements.count.value = matching?.count ?? "";
    form.querySelector("[role=status]").textContent = `${count.toLocaleString("en")} selected`;
    form.querySelector("[data-select=all]").hidden = !document.querySelector("[data-matching], #matching-ids");
    for (const { dataset } of form.querySelectorAll("[data-confirm-for]")) dataset.confirm = dataset.confirmFor.replace("#", inWords(count));
    this.dispatchEvent(new Event("change"));
  }
}

// The same images in another order, colour or page are still the same view.
function key() {
  const shown = [...new URLSearchParams(location.search)].filter(([name, value]) => value && !["order", "start", "colour"].includes(name));
  return `selection ${location.pathname}?${new URLSearchParams(shown.sort())}`;
}

const inWords = (count) => (count === 1 ? "1 image" : `${count.toLocaleString("en")} images`);
