// Pan and zoom.

const ZOOM_LIMITS = { least: 0.01, most: 4, fitted: 1.2 };

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** Of the pane, as it was last seen. */
  width = 1000;
  height = 400;
  /**
   * What stays fitted as the pane changes size, until the user moves the camera.
   * @type {Rectangle | undefined}
   */
  fitted;

  /** @param {HTMLElement} pane @param {() => void} moved */
  constructor(pane, moved) {
    this.moved = moved;
    pane.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const { left, top } = pane.getBoundingClientRect();
        this.zoom(wheelFactor(event), { x: event.clientX - left, y: event.clientY - top });
      },
      { passive: false },
    );
    new ResizeObserver(() => {
      if (pane.clientWidth === 0) return;
      [this.width, this.height] = [pane.clientWidth, pane.clientHeight];
      if (this.fitted) this.fit(this.fitted);
    }).observe(pane);
  }

  get middle() {
    return { x: this.width / 2, y: this.height / 2 };
  }

  /** @param {number} x @param {number} y */
  moveTo(x, y) {
    [this.x, this.y, this.fitted] = [x, y, undefined];
    this.moved();
  }

  /** @param {number} factor @param {Point} about the point of the pane that stays still */
  zoom(factor, about = this.middle) {
    const ratio = Math.min(ZOOM_LIMITS.most, Math.max(ZOOM_LIMITS.least, this.scale * factor)) / this.scale;
    this.scale *= ratio;
    this.moveTo(about.x - (about.x - this.x) * ratio, about.y - (about.y - this.y) * ratio);
  }

  /** @param {Point} point @param {number} scale */
  centre(point, scale) {
    this.scale = scale;
    this.moveTo(this.middle.x - point.x * scale, this.middle.y - point.y * scale);
  }

  /** @param {Point} point */
  sees({ x, y }) {
    const [left, top] = [this.x + x * this.scale, this.y + y * this.scale];
    return left > 0 && left < this.width && top > 0 && top < this.height;
  }

  /** @param {Rectangle} area */
  fit(area) {
    const scale = Math.min((this.width - 24) / area.width, (this.height - 24) / area.height, ZOOM_LIMITS.fitted);
    this.centre({ x: area.x + area.width / 2, y: area.y + area.height / 2 }, Math.max(scale, ZOOM_LIMITS.least));
    this.fitted = area;
  }
}

/**
 * A pinch arrives as a wheel with Ctrl, in smaller amounts.
 * @param {WheelEvent} event
 */
function wheelFactor(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return Math.exp(-Math.max(-0.5, Math.min(0.5, pixels * (event.ctrlKey ? 0.01 : 0.002))));
}
