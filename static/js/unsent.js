// What someone has done on a page of results but not sent: ticks, thumbs and how far they have
// scrolled. The tab remembers it for each search, and hands the ticks on when an option changes.
const HANDED_ON = "unsent, for the next search";
const read = (key) => JSON.parse(sessionStorage.getItem(key));
const loadedCount = () => document.querySelectorAll(".columns .tile").length;
// A message above the results moves them, so the place is measured from their own top.
const resultsTop = () => document.querySelector(".workspace").getBoundingClientRect().top + scrollY;

// A result may have been opened from two searches side by side.
export function leadBack(link) {
  link.href = sessionStorage.getItem(`page of ${link.dataset.resultsOf}`) ?? link.href;
}

export class Unsent {
  #key;
  #isReturning = false;

  constructor(search) {
    this.#key = `unsent ${search}`;
    const stored = read(this.#key) ?? read(HANDED_ON) ?? {};
    sessionStorage.removeItem(HANDED_ON);
    this.ticks = new Set(stored.ticks);
    this.thumbs = stored.thumbs ?? {};
    this.place = stored.place;
    this.tags = stored.tags ?? "";
    for (const shown of [search, new URLSearchParams(location.search).get("beside")]) {
      if (shown) sessionStorage.setItem(`page of ${shown}`, location.href);
    }
    history.scrollRestoration = "manual";
    addEventListener("pagehide", () => this.save());
  }

  save() {
    if (!this.#isReturning) this.place = scrollY ? { depth: scrollY - resultsTop(), count: loadedCount() } : null;
    sessionStorage.setItem(this.#key, JSON.stringify({ ticks: [...this.ticks], thumbs: this.thumbs, tags: this.tags, place: this.place }));
  }

  handOn({ withPlace }) {
    this.save();
    sessionStorage.setItem(HANDED_ON, JSON.stringify({ ticks: [...this.ticks], place: withPlace ? this.place : null }));
  }

  // Loads as many results as there were, and scrolls to where they were left.
  async goBack(lastThumbPlace) {
    const wanted = Math.max(this.place?.count ?? 0, lastThumbPlace);
    this.#isReturning = true;
    for (let more; loadedCount() < wanted && (more = document.querySelector(".columns .more")); ) {
      const hasLoaded = new Promise((resolve) => document.addEventListener("htmx:afterSettle", resolve, { once: true }));
      htmx.process(more);
      htmx.trigger(more, "intersect");
      await hasLoaded;
    }
    if (this.place) scrollTo(0, resultsTop() + this.place.depth);
    this.#isReturning = false;
  }
}
