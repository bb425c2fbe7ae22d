// The likeness map's controls: its colours, its legend, and selecting on it.
import { pageSelection } from "../selection.js";
import { watchGestures } from "./gestures.js";
import { Scatter, colourOf } from "./scatter.js";

const STRIP = 24;

export function likenessMap(element) {
  const withId = (address, id) => address.replace("/0/", `/${id}/`);
  const thumbnail = (id) => withId(element.dataset.thumbnail, id);
  const selection = pageSelection();
  const scatter = new Scatter(element.querySelector("canvas"), thumbnail, (id) => !selection.count || selection.ids.has(id));
  const lasso = element.querySelector("[data-lasso]");
  const colour = document.querySelector("[data-colour]");
  const status = element.querySelector("[role=status]");
  const hint = status.textContent;

  async function load() {
    const asked = location.search;
    status.textContent = "Loading the map…";
    const answer = await fetch(element.dataset.likeness + asked, { headers: { Accept: "application/json" } }).catch(() => null);
    const data = await answer?.json().catch(() => null);
    if (asked !== location.search) return;
    if (!answer?.ok || !data) {
      status.textContent = data?.error ?? "The map could not be loaded. Reload the page.";
      return;
    }
    status.textContent = hint;
    scatter.show(data);
    const entries = [...data.legend.entries(), [-1, data.legend.length ? "Other, or none" : "None"]];
    document.querySelector("[data-legend]").replaceChildren(...entries.flatMap(([entry, name]) => legendRow(data, entry, name)));
  }

  function legendRow(data, entry, name) {
    const ids = data.ids.filter((_, row) => data.entries[row] === entry);
    if (!ids.length) return [];
    const [item, button, dot, text, count] = ["li", "button", "i", "span", "small"].map((tag) => document.createElement(tag));
    dot.style.background = colourOf(entry, data);
    [text.textContent, count.textContent] = [name, ids.length.toLocaleString("en")];
    Object.assign(button, { type: "button", title: "Select these" }).append(dot, text, " ", count);
    button.addEventListener("click", () => selection.set(ids));
    item.append(button);
    return [item];
  }

  function showSelection() {
    const items = [...selection.ids].slice(0, STRIP).map((id) => {
      const [item, link, picture] = ["li", "a", "img"].map((tag) => document.createElement(tag));
      Object.assign(picture, { src: thumbnail(id), alt: "A selected image" });
      Object.assign(link, { href: withId(element.dataset.image, id) }).append(picture);
      item.append(link);
      return item;
    });
    document.querySelector("[data-strip]").replaceChildren(...items);
    scatter.redraw();
  }

  const selectView = () => selection.set(scatter.inView());
  watchGestures(scatter, {
    isLassoOn: () => lasso.ariaPressed === "true",
    onLasso: (outline, adds) => selection.set([...(adds ? selection.ids : []), ...scatter.inside(outline)]),
    onTap: (x, y) => {
      const id = scatter.at(x, y);
      if (id) selection.set(selection.ids.symmetricDifference(new Set([id])));
    },
    onEnter: selectView,
  });
  lasso.addEventListener("click", () => (lasso.ariaPressed = String(lasso.ariaPressed !== "true")));
  element.querySelector("[data-select-view]").addEventListener("click", selectView);
  element.querySelector("[data-fit]").addEventListener("click", () => scatter.fit());
  for (const button of element.querySelectorAll("[data-zoom]")) button.addEventListener("click", () => scatter.zoom(Number(button.dataset.zoom)));
  colour.addEventListener("change", () => {
    const address = new URL(location);
    address.searchParams.set("colour", colour.value);
    history.replaceState(history.state, "", address);
    load();
  });
  selection.addEventListener("change", showSelection);
  showSelection();
  load();
}
