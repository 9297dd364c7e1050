// Pans and zooms. It moves one element by a transform, so a gesture redraws nothing that is already there.

const [LEAST_SCALE, MOST_SCALE] = [0.002, 2];
const MARGIN = 28;
const DRAG_THRESHOLD = 4;
const KEY_STEP = 80;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  #pointers = new Map();
  #dragged = false;

  /** `onMove` is called after each change. */
  constructor(frame, world, onMove) {
    Object.assign(this, { frame, world, onMove });
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#press(event));
    frame.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      frame.addEventListener(type, (event) => this.#release(event));
    }
    frame.addEventListener(
      "click",
      (event) => this.#dragged && event.detail && event.stopPropagation(),
      true,
    );
    frame.addEventListener("keydown", (event) => this.#key(event));
  }

  /** The part of the graph that is in view. */
  get view() {
    const { x, y, scale, frame } = this;
    return {
      x: -x / scale,
      y: -y / scale,
      width: frame.clientWidth / scale,
      height: frame.clientHeight / scale,
    };
  }

  pan(right, down) {
    this.x += right;
    this.y += down;
    this.world.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
    this.onMove(this);
  }

  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    const shrink = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.x) * shrink, (y - this.y) * shrink);
  }

  scaleToFit({ width, height }) {
    const { clientWidth, clientHeight } = this.frame;
    const scale = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
    return Math.max(LEAST_SCALE, Math.min(1, scale));
  }

  /** Centres on `box`, but not so that there is empty space on one side of `bounds` and more on the other. */
  show(box, scale, bounds = box) {
    const along = (start, size, room) => {
      const centred = (room - (2 * box[start] + box[size]) * scale) / 2;
      const [least, most] = [
        room - MARGIN - (bounds[start] + bounds[size]) * scale,
        MARGIN - bounds[start] * scale,
      ];
      return Math.round(least > most ? (least + most) / 2 : Math.min(most, Math.max(least, centred)));
    };
    this.scale = scale;
    this.pan(
      along("x", "width", this.frame.clientWidth) - this.x,
      along("y", "height", this.frame.clientHeight) - this.y,
    );
  }

  /** Pans just far enough to bring an element into view. */
  reveal(element) {
    const [inner, outer] = [element.getBoundingClientRect(), this.frame.getBoundingClientRect()];
    const shift = (start, end) =>
      Math.max(0, outer[start] + MARGIN - inner[start]) + Math.min(0, outer[end] - MARGIN - inner[end]);
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }

  #zoomAt(factor, clientX, clientY) {
    const { left, top } = this.frame.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a trackpad comes as small turns of the wheel with Ctrl held.
    const turn = Math.max(-40, Math.min(40, event.deltaY * (event.ctrlKey ? 2.5 : 0.4)));
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(-event.deltaX, 0);
    else this.#zoomAt(Math.exp(-turn / 250), event.clientX, event.clientY);
  }

  #press(event) {
    if (event.button !== 0) return;
    this.#pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    this.#dragged = false;
  }

  #drag({ pointerId, clientX: x, clientY: y }) {
    const last = this.#pointers.get(pointerId);
    if (!last || (!this.#dragged && Math.hypot(x - last.x, y - last.y) < DRAG_THRESHOLD)) return;
    this.#dragged = true;
    this.frame.setPointerCapture(pointerId);
    this.frame.toggleAttribute("data-dragging", true);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
    this.#pointers.set(pointerId, { x, y });
    if (!other) return this.pan(x - last.x, y - last.y);
    const apart = (point) => Math.max(1, Math.hypot(point.x - other.x, point.y - other.y));
    this.#zoomAt(apart({ x, y }) / apart(last), other.x, other.y);
  }

  #release({ pointerId }) {
    this.#pointers.delete(pointerId);
    this.frame.toggleAttribute("data-dragging", this.#dragged && this.#pointers.size > 0);
  }

  #key(event) {
    const way = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(way || factor)) return;
    event.preventDefault();
    if (way) this.pan(way[0] * KEY_STEP, way[1] * KEY_STEP);
    else this.zoom(factor);
  }
}
