// Each class's colour, name, share and area, and the controls that change them.

export class Legend {
  #rows = new Map();

  constructor(list, template, { onStyle, onRemove, onChoose }) {
    Object.assign(this, { list, template });
    const numberOf = (control) => Number(control.closest("li").dataset.number);
    list.addEventListener("change", ({ target }) => {
      if (target.name === "into") onStyle(numberOf(target), { into: Number(target.value) });
      else if (target.name !== "brush") onStyle(numberOf(target), { [target.name]: target.value });
    });
    list.addEventListener("click", ({ target }) => {
      if (target.name === "remove") onRemove(numberOf(target));
      else if (target.matches("li, span, [name=name], [name=brush]") && this.isPainting) onChoose(numberOf(target));
    });
    // Enter ends the typing, so that the number keys choose classes again.
    list.addEventListener("keydown", (event) => {
      const { key, target } = event;
      // In a closed menu these keys would choose at once, and so merge.
      if (target.name === "into" && /^(Arrow.*|Page.*|Home|End|\S)$/.test(key) && target.showPicker) {
        event.preventDefault();
        target.showPicker();
      }
      if (key === "Enter" && target.name === "name") target.closest("li").querySelector("[name=brush]").focus();
    });
  }

  get brush() {
    return Number(this.list.querySelector(":checked[name=brush]")?.closest("li").dataset.number ?? 0);
  }

  set brush(number) {
    this.#row(number).querySelector("[name=brush]").checked = true;
  }

  rename(number) {
    this.#row(number).querySelector("[name=name]").select();
  }

  // Rows are kept, so that a field in use keeps its focus.
  show(entries, mode) {
    this.isPainting = mode === "paint";
    for (const [number, row] of this.#rows) {
      if (!entries.some((entry) => entry.number === number)) row.remove();
    }
    entries.forEach((entry, place) => {
      const row = this.#row(entry.number);
      if (this.list.children[place] !== row) this.list.insertBefore(row, this.list.children[place]);
      const [brush, colour, name, into, figures, remove] = row.children;
      brush.hidden = into.hidden = mode === "select";
      brush.ariaLabel = `${this.isPainting ? "Paint" : "Correct to"} ${entry.name}`;
      if (this.isPainting && place < 9) row.dataset.key = place + 1;
      else delete row.dataset.key;
      remove.hidden = !entry.isRemovable;
      remove.ariaLabel = `Remove ${entry.name}`;
      colour.value = entry.colour;
      if (name !== document.activeElement || !name.value) name.value = entry.name;
      const others = entries.filter((other) => other !== entry);
      into.replaceChildren(into.options[0], ...others.map((other) => new Option(other.name, other.number)));
      into.value = "";
      figures.textContent = "share" in entry ? `${entry.share_text} · ${entry.area_text}` : "…";
    });
    if (this.isPainting && entries.length && !this.brush) this.brush = entries[0].number;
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
