// The Paint mode's controls: its classes, tools and keys.

import { Brush } from "./brush.js";
import { Sketch } from "./sketch.js";

const $ = (selector) => document.querySelector(selector);
const TOOL_KEYS = { b: "brush", p: "polygon", e: "eraser", m: "move" };

export class Paint {
  #visits = 0;

  constructor(facts, session, map, legend, refuse) {
    Object.assign(this, { facts, session, map, legend, refuse });
    this.sketch = new Sketch($("#strokes"), map);
    const onDraft = (draft, ring) => {
      this.sketch.show({ draft, ring });
      $("#outlining").hidden = !draft || Boolean(draft.width);
    };
    this.brush = new Brush(map, () => this.#settings, onDraft, (stroke) => this.#add(stroke));

    const actions = {
      "#add-class": () => this.#addClass(),
      "#close-polygon": () => this.brush.closePolygon(),
      "#drop-polygon": () => this.brush.cancel(),
      "#forget-start": () => session.change({ start: null }),
      "#next-place": () => this.#goToNextPlace(),
    };
    for (const [button, act] of Object.entries(actions)) $(button).addEventListener("click", act);
    for (const button of document.querySelectorAll("[data-paint-on]")) {
      button.addEventListener("click", () => this.#goOn());
    }
    for (const tool of document.querySelectorAll("[name=tool]")) {
      tool.addEventListener("change", () => this.#useTool(tool.value));
    }
    $("#size").addEventListener("input", () => this.show());
    $("#import").addEventListener("submit", (event) => this.#import(event));
    document.addEventListener("keydown", (event) => this.#key(event));
  }

  get isOn() {
    return this.session.plan.mode === "paint";
  }

  // The server's legend, brought up to date with what it has not yet answered.
  get entries() {
    const { plan, answer } = this.session;
    const answered = answer.mode === "paint" ? answer.legend : [];
    const own = Object.keys(plan.classes).map(Number);
    const numbers = [...new Set([...answered.map((entry) => entry.number), ...own])].sort((a, b) => a - b);
    const startClasses = { select: 2, cluster: plan.start?.count }[plan.start?.mode] ?? 0;
    const entries = numbers.map((number) => {
      const entry = answered.find((one) => one.number === number);
      const { name, colour, into } = plan.classes[number] ?? {};
      return {
        ...entry,
        number,
        into,
        name: name?.trim() || entry?.name || `Class ${number}`,
        colour: colour || entry?.colour || this.facts.palette[(number - 1) % this.facts.palette.length],
        isRemovable: !this.facts.basisClasses.includes(number) && number > startClasses,
      };
    });
    return entries.filter((entry) => !numbers.includes(entry.into) || "share" in entry);
  }

  // What switching to Paint changes: a first visit has two classes to begin with.
  get opening() {
    const { classes, strokes, start } = this.session.plan;
    const isBlank = !Object.keys(classes).length && !strokes.length && !start && this.facts.basis !== "paint";
    return isBlank ? { classes: { 1: {}, 2: {} } } : {};
  }

  show() {
    const { plan, answer } = this.session;
    if (!this.isOn) this.brush.cancel();
    const colours = Object.fromEntries(this.entries.map(({ number, colour }) => [number, colour]));
    for (const number of Object.keys(plan.classes)) colours[number] ??= colours[this.#mergedInto(number)];
    this.sketch.show({ strokes: this.isOn ? plan.strokes : [], colours, ...(this.isOn || { mark: null }) });
    const tool = $("[name=tool]:checked").value;
    this.map.element.dataset.tool = this.isOn ? tool : "";
    $("#sizing").hidden = !["brush", "eraser"].includes(tool);
    $("[for=size]").value = $("#size").value;
    $("#forget-start").hidden = !plan.start;
    $("#next-place").disabled = !answer.next.length;
    $("#doubt-key").hidden = !$("#doubt").checked;
    $("#paint-hint").textContent = {
      brush: "Choose a class below, or by its number key, and paint a few strokes of it. Then paint over mistakes.",
      polygon: "Click each corner. Click the first again to close the polygon.",
      eraser: "Rub out strokes.",
      move: "Drag to move. With any tool, two fingers or the space bar do the same.",
    }[tool];
  }

  // Its strokes become erasers, or what they had covered would come back.
  async removeClass(number) {
    await this.session.catchUp();
    const { classes, strokes } = this.session.plan;
    const goes = (value) => this.#mergedInto(value) === number;
    const isUsed = strokes.some(({ value }) => goes(value));
    if (isUsed && !confirm("Remove this class and its strokes?")) return;
    this.session.change({
      classes: Object.fromEntries(Object.entries(classes).filter(([key]) => !goes(Number(key)))),
      strokes: strokes.map((stroke) => (goes(stroke.value) ? { ...stroke, value: 0 } : stroke)),
    });
  }

  get #settings() {
    const [tool, size] = [$("[name=tool]:checked").value, Number($("#size").value)];
    return this.isOn ? { tool, size, value: this.legend.brush || 1 } : null;
  }

  #add(stroke) {
    const { strokes, classes } = this.session.plan;
    const { width, height } = this.facts;
    const [xs, ys] = [0, 1].map((axis) => stroke.points.map((point) => point[axis]));
    const reach = (stroke.width ?? 0) / 2;
    const misses = (values, size) => values.every((v) => v < -reach) || values.every((v) => v > size + reach);
    if (misses(xs, width) || misses(ys, height)) return;
    this.sketch.show({ mark: null });
    this.#visits = 0;
    const own = stroke.value ? { [stroke.value]: {} } : {};
    this.session.change({ strokes: [...strokes, stroke], classes: { ...own, ...classes } });
  }

  // The class that this one is shown as, after any chain of merges.
  #mergedInto(number) {
    const { classes } = this.session.plan;
    for (const _ of Object.keys(classes)) number = classes[number]?.into || number;
    return number;
  }

  async #addClass() {
    await this.session.catchUp();
    const { classes } = this.session.plan;
    let number = 1;
    while (number in classes || this.entries.some((entry) => entry.number === number)) number++;
    this.session.change({ classes: { ...classes, [number]: {} } });
    this.useClass(number);
    this.legend.rename(number);
  }

  #goOn() {
    const { strokes, classes, start, min_patch, unit, ...settings } = this.session.plan;
    if (strokes.length && !confirm("Start again from this map? It replaces your strokes.")) return;
    const named = this.session.answer.legend.map(({ number, name, colour }) => [number, { name, colour }]);
    const other = settings.mode === "select" ? { 2: { name: "Other" } } : {};
    const styles = { ...Object.fromEntries(named), ...other };
    this.session.change({ mode: "paint", start: settings, strokes: [], classes: styles });
  }

  #goToNextPlace() {
    const places = this.session.answer.next;
    const [x, y] = places[this.#visits++ % places.length];
    this.map.goTo(x, y);
    this.sketch.show({ mark: [x, y] });
  }

  useClass(number) {
    this.legend.brush = number;
    if (["eraser", "move"].includes(this.#settings.tool)) this.#useTool("brush");
  }

  #useTool(tool) {
    $(`[name=tool][value=${tool}]`).checked = true;
    this.brush.cancel();
    this.show();
  }

  #key(event) {
    const isTyping = event.target.matches("select, input:not([type=radio], [type=range], [type=checkbox])");
    if (!this.isOn || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (/^[1-9]$/.test(key) && this.entries[key - 1]) this.useClass(this.entries[key - 1].number);
    if (key in TOOL_KEYS) this.#useTool(TOOL_KEYS[key]);
    if (key === "n" && this.session.answer.next.length) this.#goToNextPlace();
    if (key === "escape") this.brush.cancel();
    if (key === "backspace") this.brush.dropCorner();
    if (key === "[" || key === "]") {
      $("#size").stepUp(key === "]" ? 2 : -2);
      this.show();
    }
  }

  async #import(event) {
    event.preventDefault();
    const form = event.target;
    const button = form.querySelector("button");
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await this.session.catchUp();
      const added = await this.session.request(form.action, new FormData(form));
      if (!added) throw new Error("The file could not be sent. Check the connection and try again.");
      const { strokes, classes } = this.session.plan;
      this.session.change({ strokes: [...strokes, ...added.strokes], classes: added.classes });
      form.reset();
    } catch (error) {
      this.refuse(error.message);
    }
    button.ariaBusy = null;
  }
}
