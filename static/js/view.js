// How a grid looks. The browser remembers the size of its tiles, and whether they have captions.

export function rememberView() {
  for (const sidebar of document.querySelectorAll("[data-open-when-wide]")) {
    const wide = matchMedia("(width >= 820px)");
    sidebar.open = wide.matches;
    wide.addEventListener("change", () => (sidebar.open = wide.matches));
  }
  const size = document.querySelector("[data-tile-size]");
  const captions = document.querySelector("[data-captions]");
  if (!size) return;
  const grid = document.querySelector(".grid");
  const show = () => {
    size.value = localStorage.getItem("tile size") ?? (innerWidth < 820 ? 96 : size.defaultValue);
    captions.checked = localStorage.getItem("captions") !== "false";
    grid.style.setProperty("--tile", `min(${size.value}px, 100%)`);
    grid.classList.toggle("bare", !captions.checked);
  };
  size.addEventListener("input", () => {
    localStorage.setItem("tile size", size.value);
    show();
  });
  captions.addEventListener("change", () => {
    localStorage.setItem("captions", captions.checked);
    show();
  });
  show();
  addEventListener("pageshow", () => setTimeout(show));
}
