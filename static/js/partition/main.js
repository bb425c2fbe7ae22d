// Joins the map, the controls and the saved plan.

import { drawDendrogram } from "./dendrogram.js";
import { Legend } from "./legend.js";
import { MapView } from "./map.js";
import { Paint } from "./paint.js";
import { watchPosition, watchScale } from "./readouts.js";
import { Session } from "./session.js";

const $ = (selector) => document.querySelector(selector);
const facts = JSON.parse($("#partition").textContent);
const session = new Session(facts, $("[name=csrfmiddlewaretoken]").value, show, refuse);
const map = new MapView($("#viewer"), facts, click);
const legend = new Legend($("#legend"), $("#legend-row"), {
  onStyle: restyle,
  onRemove: (number) => paint.removeClass(number),
  onChoose: (number) => paint.useClass(number),
});
const paint = new Paint(facts, session, map, legend, refuse);
const STYLES = { cluster: "styles", paint: "classes" };
let isTyping = false;

function click({ x, y }, against, byKey) {
  const { mode, clicks, corrections } = session.plan;
  if (mode === "select") {
    const value = against ? 0 : Number($("[name=wanted]:checked").value);
    session.change({ clicks: [...clicks, { x, y, value }] });
  } else if (mode === "paint") {
    if (byKey) paint.brush.dab([x + 0.5, y + 0.5]);
  } else if (legend.brush) {
    session.change({ corrections: [...corrections, { x, y, value: legend.brush }] });
  }
}

function restyle(number, style) {
  const { mode, selected, [STYLES[mode]]: styles } = session.plan;
  if (mode === "select") session.change({ selected: { ...selected, ...style } });
  else session.change({ [STYLES[mode]]: { ...styles, [number]: { ...styles[number], ...style } } });
}

function show() {
  const { plan, answer } = session;
  $(`[name=mode][value=${plan.mode}]`).checked = true;
  for (const part of document.querySelectorAll("[data-mode]")) part.hidden = part.dataset.mode !== plan.mode;
  if (!paint.isOn) for (const box of document.getElementsByName("strokes_only")) box.checked = false;
  $("#tightness").value = plan.tightness;
  $("#count").value = plan.count;
  $("[for=count]").value = $("#count").value;
  if (!isTyping) $("#min-patch").value = plan.min_patch;
  $("#unit").value = plan.unit;
  $("#undo").disabled = !session.canUndo;
  $("#redo").disabled = !session.canRedo;
  $("#unmerge").hidden = !Object.values(plan.styles).some((style) => style.into);
  $("#unmerge-painted").hidden = !Object.values(plan.classes).some((style) => style.into);
  for (const button of document.querySelectorAll("[data-paint-on]")) {
    button.disabled = !session.isSaved || !answer.legend.some((entry) => entry.pixels);
  }
  $("#uncorrect").hidden = !plan.corrections.length;
  $("#refusal").hidden = !session.isCutOff;
  legend.show(paint.isOn ? paint.entries : answer.legend, plan.mode);
  paint.show();
  if (plan.mode === "cluster") {
    drawDendrogram($("#dendrogram"), facts.splits, Number($("#count").value), plan.styles, answer.legend);
  }
  map.showPins({ select: plan.clicks, cluster: plan.corrections, paint: [] }[plan.mode]);
  const isHot = { select: $("#heat").checked, paint: $("#doubt").checked }[answer.mode];
  map.showOverlay(isHot ? "heat" : "classes", answer.version);
}

function refuse(reason) {
  Object.assign($("#refusal"), { textContent: reason, hidden: false });
}

// A drag is many changes, and one step to undo.
function slide(input, key) {
  let dragging = false;
  input.addEventListener("input", () => {
    session.change({ [key]: Number(input.value) }, { sameStep: dragging });
    dragging = true;
  });
  input.addEventListener("change", () => (dragging = false));
}

$("#count").max = facts.splits.length + 1;
$("[name=mode]").closest(".heading").hidden = facts.basis === "paint";
$("#tree").hidden = facts.basis === "cluster";
slide($("#tightness"), "tightness");
slide($("#count"), "count");
for (const radio of document.querySelectorAll("[name=mode]")) {
  if (facts.basis && ![facts.basis, "paint"].includes(radio.value)) radio.closest("label").hidden = true;
  const opening = () => (radio.value === "paint" ? paint.opening : {});
  radio.addEventListener("change", () => session.change({ mode: radio.value, ...opening() }));
}
$("#unit").addEventListener("change", ({ target }) => session.change({ unit: target.value }));
$("#min-patch").addEventListener("input", () => (isTyping = true));
$("#min-patch").addEventListener("change", ({ target }) => {
  isTyping = false;
  if (target.checkValidity()) session.change({ min_patch: target.valueAsNumber });
  else {
    show();
    refuse("The smallest patch is a whole number of pixels, 1 or more.");
  }
});
$("#heat").addEventListener("change", show);
$("#doubt").addEventListener("change", show);
$("#clear").addEventListener("click", () => session.change({ clicks: [], tightness: 0 }));
$("#uncorrect").addEventListener("click", () => session.change({ corrections: [] }));
for (const button of [$("#unmerge"), $("#unmerge-painted")]) {
  button.addEventListener("click", () => {
    const key = STYLES[session.plan.mode];
    const apart = Object.entries(session.plan[key]).map(([number, style]) => [number, { ...style, into: 0 }]);
    session.change({ [key]: Object.fromEntries(apart) });
  });
}
$("#undo").addEventListener("click", () => session.undo());
$("#redo").addEventListener("click", () => session.redo());
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("[name=name], [name=field], [type=number]");
  const key = event.key.toLowerCase();
  if (!["z", "y"].includes(key) || !(event.ctrlKey || event.metaKey) || typing) return;
  event.preventDefault(); // The browser would also undo the last typing in a class's name.
  if (key === "y" || event.shiftKey) session.redo();
  else if (paint.brush.draft) paint.brush.dropCorner();
  else session.undo();
});
// An export, a set or a report is made from what the server has, so each waits for the last change.
$("#controls").addEventListener("click", (event) => {
  const control = event.target.closest("a, form [type=submit]");
  if (!control || session.isSaved) return;
  event.preventDefault();
  session.whenSaved(() => control.click());
});
for (const name of ["focus", "pageshow"]) addEventListener(name, () => session.catchUp());
watchPosition(map, $("#position"), facts.map);
watchScale(map, $("#scale"));
show();
