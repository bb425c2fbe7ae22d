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

function show() {
  const sides = Object.entries(margins).map(([name, box]) => box($(name).valueAsNumber));
  const boxes = [...sides, ...drawn].filter(([, , w, h]) => w && h);
  $("mask").elements.boxes.value = boxes.join(" ");
  $("ignored").firstElementChild.setAttribute("d", boxes.map(([x, y, w, h]) => `M${x} ${y}h${w}v${h}h${-w}z`).join(""));
}

function load(areas) {
  drawn = [];
  for (const name in margins) $(name).value = 0;
  for (const area of areas) {
    const [x, y, right, bottom] = area.map((share, i) => Math.round(share * (i % 2 ? height : width)));
    const box = [x, y, right - x, bottom - y];
    const depth = box[2] === width ? box[3] : box[2];
    const side = Object.keys(margins).find((name) => `${margins[name](depth)}` === `${box}`);
    if (side) $(side).value = depth;
    else drawn.push(box);
  }
  show();
}

drawBoxes($("canvas"), null, (box) => {
  drawn.push(box);
  show();
});
$("mask").addEventListener("input", show);
$("folder").addEventListener("change", ({ target }) => load(saved[target.value]));
$("clear").addEventListener("click", () => {
  $("canvas").dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  load([]);
});
$("folder").value = Object.keys(saved).findLast((folder) => saved[folder].length) ?? "";
load(saved[$("folder").value]);
