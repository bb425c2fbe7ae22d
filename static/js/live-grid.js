// Shows newly indexed images, but never under someone who has scrolled into the grid or is using it.
// Each refresh loads sixty thumbnails, so they grow rarer during a long import.

const MIN_INTERVAL_MS = 2000;
const MAX_INTERVAL_MS = 30000;

export function keepFresh(grid) {
  let [stale, busy, restMs, shownAt] = [false, false, MIN_INTERVAL_MS, -Infinity];
  let timer;
  const refresh = () => {
    clearTimeout(timer);
    const inUse = grid.getBoundingClientRect().top < 0 || grid.matches(":focus-within, :has(:checked)");
    if (!stale || inUse) return;
    const wait = shownAt + (busy ? restMs : MIN_INTERVAL_MS) - performance.now();
    if (wait > 0) {
      timer = setTimeout(refresh, wait);
      return;
    }
    [stale, shownAt] = [false, performance.now()];
    restMs = busy ? Math.min(2 * restMs, MAX_INTERVAL_MS) : MIN_INTERVAL_MS;
    htmx.trigger(grid, "refresh");
    htmx.trigger(document.body, "grid-refreshed");
  };
  document.addEventListener("collection-changed", ({ detail }) => {
    [stale, busy] = [true, detail.busy];
    refresh();
  });
  addEventListener("scroll", refresh, { passive: true });
}
