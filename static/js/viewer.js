// Stepping through a grid's images. A step takes its page's place, so Back leads to the grid.

export function viewer(element) {
  const steps = [...element.querySelectorAll("[data-step]")];
  for (const step of steps) {
    step.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      location.replace(step.href);
    });
  }
  document.addEventListener("keydown", (event) => {
    const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    // The box that searches for a part has its own use for these keys.
    const isTaken = event.target.closest("input:not([type=checkbox]), textarea, select, [data-cropper]");
    if (isModified || isTaken || event.defaultPrevented) return;
    steps.find((step) => step.dataset.step === event.key)?.click();
    if (event.key === "Escape") close();
  });
}

function close() {
  const grid = document.querySelector(".crumbs a");
  const previous = window.navigation?.entries()[navigation.currentEntry.index - 1];
  if (previous && new URL(previous.url).pathname.startsWith(grid.pathname)) history.back();
  else grid.click();
}
