// The deep-zoom image, with an overlay on the same tile grid and a pin for each click.

export class MapView {
  #opacity = 1;
  #overlays = [];
  #wanted = "";

  constructor(element, facts, onClick) {
    this.facts = facts;
    this.element = element;
    this.viewer = OpenSeadragon({
      element,
      drawer: "canvas",
      showNavigationControl: false,
      maxZoomPixelRatio: 8,
      minPixelRatio: 0.7,
      animationTime: 0.4,
      immediateRender: true,
      gestureSettingsMouse: { clickToZoom: false },
      gestureSettingsTouch: { dblClickToZoom: false, flickEnabled: false },
      gestureSettingsPen: { clickToZoom: false },
    });
    this.viewer.addTiledImage({ tileSource: this.#source("image", facts.preparation), index: 0 });

    const pick = (point, against, byKey = false) => {
      const pixel = this.toPixel(point);
      if (pixel) onClick(pixel, against, byKey);
    };
    this.viewer.addHandler("canvas-click", ({ quick, position, shift }) => {
      if (quick) pick(this.viewer.viewport.pointFromPixel(position, true), shift);
    });
    this.viewer.addHandler("canvas-contextmenu", (event) => {
      event.preventDefault = true;
      pick(this.viewer.viewport.pointFromPixel(event.position, true), true);
    });
    this.viewer.addHandler("canvas-key", (event) => {
      const { key, shiftKey } = event.originalEvent;
      if (key === "Enter") pick(this.viewer.viewport.getCenter(true), shiftKey, true);
      if (/^[rf]$/i.test(key)) event.preventDefaultAction = true; // They would rotate and flip.
    });

    for (const button of document.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoom(Number(button.dataset.zoom)));
    }
    const opacity = document.getElementById("opacity");
    opacity.addEventListener("input", () => this.setOpacity(Number(opacity.value)));
    this.setOpacity(Number(opacity.value));
  }

  // The viewport is one unit wide.
  toPixel(point) {
    const { width, height } = this.facts;
    const [x, y] = [Math.floor(point.x * width), Math.floor(point.y * width)];
    return x >= 0 && y >= 0 && x < width && y < height ? { x, y } : null;
  }

  // Where the image lies in the element: the screen's pixels to one of its own, and its corner.
  get placement() {
    const { viewport } = this.viewer;
    const scale = (viewport.getZoom(true) * viewport.getContainerSize().x) / this.facts.width;
    return { scale, origin: viewport.pixelFromPoint(new OpenSeadragon.Point(0, 0), true) };
  }

  // The x and y in the image under a pointer, to a tenth of a pixel.
  pointAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    const { scale, origin } = this.placement;
    return [clientX - left - origin.x, clientY - top - origin.y].map((gap) => Math.round((10 * gap) / scale) / 10);
  }

  panBy(x, y) {
    const { viewport } = this.viewer;
    viewport.panBy(viewport.deltaPointsFromPixels(new OpenSeadragon.Point(x, y)), true).applyConstraints(true);
  }

  // Close enough to see what is there.
  goTo(x, y) {
    const { viewport } = this.viewer;
    const zoom = Math.max(viewport.getZoom(), this.facts.width / viewport.getContainerSize().x);
    viewport.zoomTo(zoom).panTo(new OpenSeadragon.Point(x, y).divide(this.facts.width));
  }

  zoom(factor) {
    const { viewport } = this.viewer;
    if (factor) viewport.zoomBy(factor).applyConstraints();
    else viewport.goHome();
  }

  setOpacity(opacity) {
    this.#opacity = opacity;
    this.#overlays.find((overlay) => overlay.shown)?.item.setOpacity(opacity);
  }

  showPins(clicks) {
    this.viewer.clearOverlays();
    for (const { x, y, value } of clicks) {
      const pin = document.createElement("div");
      pin.className = value ? "pin" : "pin against";
      pin.textContent = value ? "+" : "−";
      const location = new OpenSeadragon.Point(x + 0.5, y + 0.5).divide(this.facts.width);
      this.viewer.addOverlay({ element: pin, location, placement: "CENTER", checkResize: true });
    }
  }

  // The new overlay loads unseen, and then replaces the old in one frame.
  showOverlay(layer, version) {
    const name = `${layer} ${version}`;
    if (name === this.#wanted) return;
    this.#wanted = name;
    this.viewer.addTiledImage({
      tileSource: this.#source(layer, version),
      opacity: 0,
      preload: true,
      success: ({ item }) => {
        this.#drop((overlay) => !overlay.shown);
        const overlay = { item, shown: false };
        this.#overlays.push(overlay);
        item.whenFullyLoaded(() => {
          if (!this.#overlays.includes(overlay)) return;
          this.#drop((other) => other !== overlay);
          overlay.shown = true;
          item.setOpacity(this.#opacity);
          this.element.dataset.shown = name;
        });
      },
    });
  }

  #drop(test) {
    for (const { item } of this.#overlays.filter(test)) this.viewer.world.removeItem(item);
    this.#overlays = this.#overlays.filter((overlay) => !test(overlay));
  }

  #source(layer, version = 0) {
    const { url, width, height, tile, levels } = this.facts;
    return {
      width,
      height,
      tileSize: tile,
      minLevel: 0,
      maxLevel: levels - 1,
      getTileUrl: (level, x, y) => `${url}${layer}/${levels - 1 - level}/${x}/${y}?${version}`,
      hasTransparency: () => true,
    };
  }
}
