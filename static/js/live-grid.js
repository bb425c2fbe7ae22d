// Shows newly indexed images, but never under someone who has scrolled or tabbed into the grid.

const REST_MS = 2000;

export function keepFresh(grid) {
  let stale = false;
  let resting = false;
  const refresh = () => {
    const inUse = grid.getBoundingClientRect().top < 0 || grid.matches(":focus-within");
    if (!stale || resting || inUse) return;
    [stale, resting] = [false, true];
    setTimeout(() => {
      resting = false;
      refresh();
    }, REST_MS);
    htmx.trigger(grid, "refresh");
  };
  document.addEventListener("collection-changed", () => {
    stale = true;
    refresh();
  });
  addEventListener("scroll", refresh, { passive: true });
}
