// Pointing at a tile lights up its partner in the other picture.

export function linkPairs(tiles) {
  for (const tile of tiles) {
    tile.addEventListener("pointerenter", () => {
      for (const other of tiles) other.classList.toggle("lit", other.dataset.pair === tile.dataset.pair);
    });
  }
}
