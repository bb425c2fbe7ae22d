// Each class's colour, name, share and area, and the controls that change them.

export class Legend {
  #rows = new Map();

  constructor(list, template, onStyle) {
    Object.assign(this, { list, template });
    list.addEventListener("change", ({ target }) => {
      const number = Number(target.closest("li").dataset.number);
      if (target.name === "into") onStyle(number, { into: Number(target.value) });
      else if (target.name !== "brush") onStyle(number, { [target.name]: target.value });
    });
  }

  get brush() {
    return Number(this.list.querySelector(":checked[name=brush]")?.closest("li").dataset.number ?? 0);
  }

  // Rows are kept, so that a field in use keeps its focus.
  show(entries, clustering) {
    for (const [number, row] of this.#rows) {
      if (!entries.some((entry) => entry.number === number)) row.remove();
    }
    entries.forEach((entry, place) => {
      const row = this.#row(entry.number);
      if (this.list.children[place] !== row) this.list.insertBefore(row, this.list.children[place]);
      const [brush, colour, name, into, figures] = row.children;
      brush.hidden = into.hidden = !clustering;
      colour.value = entry.colour;
      if (name !== document.activeElement) name.value = entry.name;
      const others = entries.filter((other) => other !== entry);
      into.replaceChildren(into.options[0], ...others.map((other) => new Option(other.name, other.number)));
      into.value = "";
      figures.textContent = `${(100 * entry.share).toFixed(1)}% · ${area(entry)}`;
    });
  }

  #row(number) {
    if (!this.#rows.has(number)) {
      const row = this.template.content.firstElementChild.cloneNode(true);
      row.dataset.number = number;
      this.#rows.set(number, row);
    }
    return this.#rows.get(number);
  }
}

function area({ hectares, pixels }) {
  const format = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
  if (hectares === null) return `${format(pixels)} pixels`;
  return hectares < 0.1 ? `${format(hectares * 10000)} m²` : `${format(hectares)} ha`;
}
