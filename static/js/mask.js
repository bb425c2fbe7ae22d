// The page on which margins and boxes are drawn over what to ignore.

import { drawBoxes } from "./cropper.js";

const $ = (id) => document.getElementById(id);
const saved = JSON.parse($("areas").textContent);
const { width, height } = $("canvas").viewBox.baseVal;
const margins = {
  top: (depth) => [0, 0, width, depth],
  bottom: (depth) => [0, height - depth, width, depth],
  left: (depth) => [0, 0, depth, height],
  right: (depth) => [width - depth, 0, depth, height],
};
let drawn = [];
let folder;

function boxes() {
  const sides = Object.entries(margins).map(([name, box]) => box($(name).valueAsNumber));
  return [...sides, ...drawn].filter(([, , w, h]) => w && h);
}

function show() {
  $("mask").elements.boxes.value = boxes().join(" ");
  $("mask").elements.seen.value = JSON.stringify(saved[folder]);
  const others = Object.keys(saved).flatMap((name) => (name === folder ? [] : inPixels(saved[name])));
  $("ignored").firstElementChild.setAttribute("d", outline(boxes()));
  $("ignored").lastElementChild.setAttribute("d", outline(others));
  $("others").hidden = !others.length;
}

function outline(some) {
  return some.map(([x, y, w, h]) => `M${x} ${y}h${w}v${h}h${-w}z`).join("");
}

function load(some) {
  drawn = [];
  for (const name in margins) $(name).value = 0;
  for (const box of without(some, [])) {
    const depth = box[2] === width ? box[3] : box[2];
    const side = Object.keys(margins).find((name) => `${margins[name](depth)}` === `${box}`);
    if (side) $(side).value = Math.max(depth, $(side).valueAsNumber);
    else drawn.push(box);
  }
  show();
}

function inPixels(areas) {
  return areas.map((area) => {
    const [x, y, right, bottom] = area.map((share, i) => Math.round(share * (i % 2 ? height : width)));
    return [x, y, right - x, bottom - y];
  });
}

// Each box once, less some others.
function without(some, others) {
  const taken = new Set(others.map(String));
  return some.filter((box) => !taken.has(`${box}`) && taken.add(`${box}`));
}

const endBox = drawBoxes($("canvas"), null, (box) => {
  drawn.push(box);
  endBox();
  show();
});
$("mask").addEventListener("input", show);
// What has been drawn goes along, and joins what that folder already has.
$("folder").addEventListener("change", ({ target }) => {
  const own = without(boxes(), inPixels(saved[folder]));
  folder = target.value;
  load([...inPixels(saved[folder]), ...own]);
});
$("clear").addEventListener("click", () => {
  endBox();
  load([]);
});

addEventListener("beforeunload", (event) => {
  const stored = inPixels(saved[folder]);
  const isUnsaved = without(boxes(), stored).length || without(stored, boxes()).length;
  if (isUnsaved && !$("mask").querySelector("[aria-busy=true]")) event.preventDefault();
});
// After a refusal, the drawing comes back, with whatever someone else has added meanwhile.
const draft = JSON.parse($("draft").textContent);
folder = draft?.folder in saved ? draft.folder : (Object.keys(saved).findLast((name) => saved[name].length) ?? "");
$("folder").value = folder;
load([...without(inPixels(saved[folder]), inPixels(draft?.seen ?? [])), ...(draft?.boxes ?? [])]);
