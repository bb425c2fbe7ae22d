// Ticking the tiles of a grid: one at a time, or a range with Shift.

export const TICK = "[data-tick-image]";
export const allTicks = () => [...document.querySelectorAll(TICK)];

// `onChange` gets the boxes that changed. Once one is ticked, a click on a picture ticks too.
export function watchTicks(onChange) {
  let anchor;
  document.addEventListener("click", (event) => {
    const { target, shiftKey } = event;
    const picture = target.closest(".selectable > .tile > a");
    const isSelecting = shiftKey || (event.detail > 0 && !event.ctrlKey && !event.metaKey && document.querySelector(`${TICK}:checked`));
    const box = target.matches(TICK) ? target : isSelecting && picture?.parentElement.querySelector(TICK);
    if (!box) return;
    if (picture) {
      event.preventDefault();
      box.checked = !box.checked;
    }
    const boxes = allTicks();
    const here = boxes.indexOf(box);
    const from = shiftKey && boxes.includes(anchor) ? boxes.indexOf(anchor) : here;
    const range = boxes.slice(Math.min(from, here), Math.max(from, here) + 1);
    for (const one of range) one.checked = box.checked;
    anchor = box;
    onChange(range);
  });
}
