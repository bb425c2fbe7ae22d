// A result beside its query: lining the two up, and lighting up matched tiles.

export function lineUp(button) {
  button.addEventListener("click", () => {
    const pressed = button.ariaPressed !== "true";
    button.ariaPressed = pressed;
    for (const part of document.querySelectorAll("#match, #match-rose")) {
      part.style.rotate = `${pressed ? -button.dataset.turn : 0}deg`;
    }
  });
}

export function linkPairs(tiles) {
  for (const tile of tiles) {
    tile.addEventListener("pointerenter", () => {
      for (const other of tiles) other.classList.toggle("lit", other.dataset.pair === tile.dataset.pair);
    });
  }
}
