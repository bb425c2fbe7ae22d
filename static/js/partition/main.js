// Joins the map, the controls and the saved plan.

import { drawDendrogram } from "./dendrogram.js";
import { Legend } from "./legend.js";
import { MapView } from "./map.js";
import { watchPosition, watchScale } from "./readouts.js";
import { Session } from "./session.js";

const $ = (selector) => document.querySelector(selector);
const facts = JSON.parse($("#partition").textContent);
const session = new Session(facts, $("[name=csrfmiddlewaretoken]").value, show, refuse);
const map = new MapView($("#viewer"), facts, click);
const legend = new Legend($("#legend"), $("#legend-row"), restyle);

function click({ x, y }, against) {
  const { mode, clicks, corrections } = session.plan;
  if (mode === "select") {
    const value = against ? 0 : Number($("[name=wanted]:checked").value);
    session.change({ clicks: [...clicks, { x, y, value }] });
  } else if (legend.brush) {
    session.change({ corrections: [...corrections, { x, y, value: legend.brush }] });
  }
}

function restyle(number, style) {
  const { mode, selected, styles } = session.plan;
  if (mode === "select") session.change({ selected: { ...selected, ...style } });
  else session.change({ styles: { ...styles, [number]: { ...styles[number], ...style } } });
}

function show() {
  const { plan, answer } = session;
  const selecting = plan.mode === "select";
  $(`[name=mode][value=${plan.mode}]`).checked = true;
  for (const part of document.querySelectorAll("[data-mode]")) part.hidden = part.dataset.mode !== plan.mode;
  $("#tightness").value = plan.tightness;
  $("#count").value = plan.count;
  $("[for=count]").value = $("#count").value;
  $("#undo").disabled = !session.canUndo;
  $("#unmerge").hidden = !Object.values(plan.styles).some((style) => style.into);
  $("#uncorrect").hidden = !plan.corrections.length;
  $("#refusal").hidden = true;
  legend.show(answer.legend, !selecting);
  if (!selecting) drawDendrogram($("#dendrogram"), facts.splits, Number($("#count").value), plan.styles, answer.legend);
  map.showPins(selecting ? plan.clicks : plan.corrections);
  map.showOverlay(selecting && $("#heat").checked ? "heat" : "classes", answer.version);
}

function refuse(reason) {
  show();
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
$("#tree").hidden = facts.basis === "cluster";
$("[name=mode]").closest(".segments").hidden = Boolean(facts.basis);
slide($("#tightness"), "tightness");
slide($("#count"), "count");
for (const radio of document.querySelectorAll("[name=mode]")) {
  radio.addEventListener("change", () => session.change({ mode: radio.value }));
}
$("#heat").addEventListener("change", show);
$("#clear").addEventListener("click", () => session.change({ clicks: [], tightness: 0 }));
$("#uncorrect").addEventListener("click", () => session.change({ corrections: [] }));
$("#unmerge").addEventListener("click", () => {
  const apart = Object.entries(session.plan.styles).map(([number, style]) => [number, { ...style, into: 0 }]);
  session.change({ styles: Object.fromEntries(apart) });
});
$("#undo").addEventListener("click", () => session.undo());
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("[name=name], [type=number]");
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || typing) return;
  event.preventDefault(); // The browser would also undo the last typing in a class's name.
  session.undo();
});
watchPosition(map, $("#position"), facts.map);
if (facts.map) watchScale(map, $("#scale"), facts.map.metresPerPixel);
show();
