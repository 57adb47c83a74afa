// A reviewer's work on one document, and the requests that keep it on the server.

/** @typedef {[number, number, number, number]} Rect */
/** @typedef {{applied: Rect, reason: string, verdict: string, rule?: string, doubt?: string, finder?: string, drawn?: boolean}} Box */

/** @param {string} path @param {RequestInit} [options] @returns {Promise<Response>} */
export async function api(path, options = {}) {
  const response = await fetch(`api/documents${path}`, {
    ...options,
    headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export class Draft {
  /** @param {string} id @param {object} loaded the server's answer for the document */
  constructor(id, { digest, plan, held, editable, served, draft, rules, fields }) {
    Object.assign(this, { id, digest, plan, editable, served, rules, fields });
    this.held = held ?? [];
    this.revision = draft.revision;
    this.boxes = draft.work?.boxes ?? plan.pages.map((page) => (page.boxes ?? []).map((box) => ({
      ...box, verdict: box.rejected ? "rejected" : box.doubt && !box.reviewer ? "undecided" : "accepted",
    })));
    // Null means that the reviewer has not chosen.
    this.withheld = draft.work ? draft.work.withheld : plan.withheld ?? null;
    this.seen = new Set(draft.work?.seen);
    this.history = [];
    this.unsaved = false;
    this.saving = null;
  }

  /** Makes a change that can be undone. @param {number} page @param {() => void} change */
  edit(page, change) {
    this.history.push({ page, boxes: structuredClone(this.boxes[page]), withheld: this.withheld });
    change();
    this.unsaved = true;
  }

  /** @returns {number | undefined} the page whose change was undone */
  undo() {
    const last = this.history.pop();
    if (!last) return undefined;
    this.boxes[last.page] = last.boxes;
    this.withheld = last.withheld;
    this.unsaved = true;
    return last.page;
  }

  /** Sends every change, one request at a time. @returns {Promise<void>} */
  async save() {
    while (this.saving || this.unsaved) {
      this.saving ??= this.send().finally(() => { this.saving = null; });
      await this.saving;
    }
  }

  /** @returns {Promise<void>} */
  async send() {
    this.unsaved = false;
    const work = { boxes: this.boxes, withheld: this.withheld, seen: [...this.seen] };
    const body = JSON.stringify({ plan: this.digest, revision: this.revision, work });
    try {
      // A small request can outlive the tab.
      await api(`/${this.id}/draft`, { method: "PUT", body, keepalive: body.length < 20000 });
      this.revision++;
    } catch (error) {
      this.unsaved = true;
      throw error;
    }
  }

  /**
   * Returns the places on a held page that must have been on the screen: each doubtful
   * area, or the whole page in bands if the doubt is about all of it.
   * @param {number} index @returns {{key: string, page: number, area: Rect}[]}
   */
  places(index) {
    if (!this.held.includes(index)) return [];
    const { width, height, doubts = [] } = this.plan.pages[index];
    const areas = doubts.flatMap((doubt) => doubt.areas ?? []);
    if (this.plan.doubts?.length || doubts.some((doubt) => !doubt.areas)) {
      const bands = 4;
      for (let band = 0; band < bands; band++) areas.push([0, height * band / bands, width, height * (band + 1) / bands]);
    }
    return areas.map((area, i) => ({ key: `${index}/${i}`, page: index, area }));
  }

  /** @returns {{key: string, page: number, area: Rect}[]} */
  unseen() {
    return this.held.flatMap((index) => this.places(index)).filter((place) => !this.seen.has(place.key));
  }

  /** @param {(box: Box) => boolean} test @returns {{page: number, index: number, box: Box}[]} */
  find(test) {
    return this.boxes.flatMap((boxes, page) => boxes.map((box, index) => ({ page, index, box }))).filter(({ box }) => test(box));
  }

  /** @returns {string[]} the fields that will be withheld whole */
  withheldFields() {
    const drawn = this.find((box) => (box.drawn || box.finder === "reviewer") && box.verdict === "accepted").length > 0;
    return this.withheld ?? (drawn ? this.fields.map((field) => field.name) : []);
  }

  /** @returns {Promise<void>} */
  async finish() {
    await this.save();
    const pages = this.boxes.map((boxes, page) => {
      const planned = this.plan.pages[page].boxes ?? [];
      const changed = {};
      planned.forEach((before, i) => {
        const { applied, reason } = boxes[i];
        if (String(applied) !== String(before.applied) || reason !== before.reason) changed[i] = { at: applied, reason };
      });
      return {
        page, changed,
        accepted: planned.map((_, i) => boxes[i].verdict === "accepted"),
        drawn: boxes.slice(planned.length).filter((box) => box.verdict === "accepted").map((box) => ({ at: box.applied, reason: box.reason })),
      };
    });
    // A page that was neither held nor changed does not get the reviewer's name.
    const decided = pages.filter(({ page, changed, accepted, drawn }) => this.held.includes(page) || drawn.length > 0 ||
      Object.keys(changed).length > 0 || accepted.some((yes, i) => yes === Boolean(this.plan.pages[page].boxes[i].rejected)));
    const decision = { source: this.plan.source, plan: this.digest, revision: this.revision, withheld: this.withheld, pages: decided };
    await api(`/${this.id}`, { method: "POST", body: JSON.stringify(decision) });
    this.editable = false;
  }
}
