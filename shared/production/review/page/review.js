// Everything from a matter reaches the page through textContent, never as markup.
import { api, Draft } from "./draft.js";

/** @param {string} id @returns {HTMLElement} */
const $ = (id) => document.getElementById(id);

let documents = [];
/** @type {Draft | null} */
let open = null;
// The open document's page, counting from 0, and the index of the selected box, or -1.
let at = 0;
let current = -1;
let busy = false;
let dragging = false;
// Set while the message on show is about a server that does not answer.
let offline = false;

/** @param {string} text */
function say(text) {
  $("message").textContent = text;
  $("message").hidden = !text;
}

/** @param {string} tag @param {object} properties @param {...(Node | string)} children @returns {HTMLElement} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Shows a failure. A refusal closes the document to edits, and stays. @param {Error & {status?: number}} error */
function fail(error) {
  if (error.status === 409 && open?.editable) {
    open.editable = false;
    open.refusal = `This tab is closed to edits, and its latest changes were not kept: ${error.message}`;
    show();
    return;
  }
  offline = !error.status;
  say(offline ? "custody review is not answering. What was saved is kept; start it again and open its new address." : error.message);
}

/** Runs one request of the reviewer's at a time. @param {() => Promise<void>} work */
async function attempt(work) {
  if (busy) return;
  busy = true;
  try {
    say("");
    await work();
  } catch (error) {
    fail(error);
  } finally {
    busy = false;
  }
}

async function save() {
  const draft = open;
  if (!draft?.editable || !draft.unsaved) return;
  $("saved").textContent = "Saving…";
  try {
    await draft.save();
    $("saved").textContent = "Saved";
  } catch (error) {
    $("saved").textContent = "Not saved";
    if (draft === open) fail(error);
  }
}

/** Makes, shows and saves one change. @param {() => void} change */
function edit(change) {
  if (!open?.editable || busy) return;
  say("");
  open.edit(at, change);
  show();
  save();
}

/** @param {object} doc a line of the list @returns {string} */
function standing(doc) {
  if (doc.state === "held") return "Held";
  if (doc.state === "published") return `${doc.served ? "Served" : "Published"} as ${doc.bates}`;
  if (doc.state === "superseded") return "Its rules were revised";
  if (doc.state === "failed") return `Failed: ${doc.detail}`;
  return doc.open ? "Being redacted…" : "Reviewed";
}

function showDocuments() {
  const held = documents.filter((doc) => doc.state === "held");
  $("count").textContent = `${held.length} of ${documents.length} still held`;
  $("documents").replaceChildren(...documents.map((doc) => element("li", {},
    element("button", {
      disabled: !["held", "planned", "published"].includes(doc.state),
      ariaCurrent: String(doc.id === open?.id),
      onclick: () => attempt(() => load(doc.id)),
    }, doc.path, element("small", {}, standing(doc))))));
  $("idle").textContent = documents.some((doc) => doc.open)
    ? "Working…"
    : "Nothing is held any more. Run the same custody redact or produce command again to collect the documents. " +
      "To reopen one after this command has ended, run custody review --all.";
}

async function poll() {
  try {
    const latest = await (await api("")).json();
    if (offline) say("");
    offline = false;
    if (JSON.stringify(latest) !== JSON.stringify(documents) || latest.length === 0) {
      documents = latest;
      showDocuments();
    }
    const first = documents.find((doc) => doc.state === "held");
    if (!open && first) await attempt(() => load(first.id));
    save();
  } catch (error) {
    // The command ends by itself once nothing is held.
    if (documents.length > 0 && !documents.some((doc) => doc.open) && !open?.editable) {
      return say("custody review has ended. Run the same custody redact or produce again; custody review --all reopens a document.");
    }
    fail(error);
    $("idle").textContent = "";
    if (error.status === 401) return;
  }
  setTimeout(poll, 700);
}

/** @param {string} id */
async function load(id) {
  if (open?.editable) await open.save();
  const draft = new Draft(id, await (await api(`/${id}`)).json());
  await turnTo(draft.held[0] ?? 0, draft);
  const reasons = [...new Set(draft.boxes.flat().map((box) => box.reason))];
  $("reasons").replaceChildren(...reasons.map((value) => element("option", { value })));
  $("reason").value ||= reasons[0] ?? "Confidential";
  $("title").textContent = documents.find((doc) => doc.id === id)?.path;
  $("saved").textContent = draft.revision > 0 ? "Saved" : "";
  showDocuments();
}

/** A page's boxes are shown only once its image is there. @param {number} page @param {Draft} [draft] */
async function turnTo(page, draft = open) {
  if (!draft.boxes[page]) return show();
  const picture = await (await api(`/${draft.id}/pages/${page}`)).blob();
  URL.revokeObjectURL($("image").src);
  $("image").src = URL.createObjectURL(picture);
  await $("image").decode();
  open = draft;
  at = page;
  current = open.boxes[at].findIndex((box) => box.verdict === "undecided");
  show();
  $("view").scrollTo(0, 0);
  $("view").focus();
  reveal();
}

/** @param {number[]} rect pixels of the page @returns {number[]} where that is on the screen */
function onScreen([left, top, right, bottom]) {
  const shown = $("overlay").getBoundingClientRect();
  const scale = shown.width / open.plan.pages[at].width;
  return [shown.left + left * scale, shown.top + top * scale, shown.left + right * scale, shown.top + bottom * scale];
}

// A place is seen once most of it is in the view, or it fills most of the view.
function noteSeen() {
  if (!open?.editable) return;
  const view = $("view").getBoundingClientRect();
  const enough = (from, to, viewFrom, viewTo) =>
    Math.min(to, viewTo) - Math.max(from, viewFrom) >= 0.9 * Math.min(to - from, viewTo - viewFrom - 40);
  for (const { key, area } of open.places(at)) {
    const [left, top, right, bottom] = onScreen(area);
    if (!open.seen.has(key) && enough(top, bottom, view.top, view.bottom) && enough(left, right, view.left, view.right)) {
      open.seen.add(key);
    }
  }
  $("remaining").textContent = remaining() || "Accepted boxes will be burned in.";
}

/** @param {string} className @param {number[]} rect @returns {HTMLElement} */
function placed(className, [left, top, right, bottom]) {
  const { width, height } = open.plan.pages[at];
  const made = element("div", { className });
  Object.assign(made.style, { left: `${100 * left / width}%`, top: `${100 * top / height}%` });
  if (right !== undefined) {
    Object.assign(made.style, { width: `${100 * (right - left) / width}%`, height: `${100 * (bottom - top) / height}%` });
  }
  return made;
}

/** @param {import("./draft.js").Box} box @returns {string} */
function describe(box) {
  if (box.drawn || box.finder === "reviewer") return box.verdict === "rejected" ? "Removed" : box.drawn ? "Drawn by you" : "Drawn by hand";
  const confidence = box.finder === "ocr" && `OCR confidence ${box.confidence}`;
  return [`Rule ${box.rule}`, box.doubt, confidence].filter(Boolean).join(" · ");
}

/** @returns {string} */
function remaining() {
  const boxes = open.find((box) => box.verdict === "undecided").length;
  const pages = new Set(open.unseen().map((place) => place.page)).size;
  return [boxes && `${boxes} ${boxes > 1 ? "boxes" : "box"} to decide`, pages && `${pages} ${pages > 1 ? "pages" : "page"} to see`]
    .filter(Boolean).join(", ");
}

/** @param {import("./draft.js").Box} box @param {number} i @returns {string} */
const stateOf = (box, i) => `${box.verdict}${i === current ? " current" : ""}`;

function show() {
  for (const id of ["bar", "view", "panel"]) $(id).hidden = !open;
  $("idle").hidden = Boolean(open);
  $("closed").hidden = !open?.refusal;
  if (!open) return;
  $("why").textContent = open.refusal ?? "";
  $("editor").disabled = !open.editable;
  $("finished").hidden = open.editable || Boolean(open.refusal);
  $("reopen").hidden = open.served;
  $("onward").hidden = !documents.some((doc) => doc.state === "held" && doc.id !== open.id);
  $("standing").textContent = open.served
    ? "This document has been served. custody produce --replace reopens it, and issues new images under the same numbers."
    : "This document is finished.";
  $("page").value = at + 1;
  $("page").max = open.boxes.length;
  $("position").textContent = `of ${open.boxes.length}`;
  $("previous").disabled = at === 0;
  $("next").disabled = at === open.boxes.length - 1;
  $("undo").disabled = open.history.length === 0;
  showOverlay();
  showPanel();
  noteSeen();
}

function showOverlay() {
  const areas = (open.plan.pages[at].doubts ?? []).flatMap((doubt) => doubt.areas ?? []);
  const selected = open.editable && open.boxes[at][current]?.applied;
  const corners = selected ? [[0, 1], [2, 1], [0, 3], [2, 3]].map(([x, y]) => placed("handle", [selected[x], selected[y]])) : [];
  $("overlay").replaceChildren(
    ...areas.map((area) => placed("area", area)),
    ...open.boxes[at].map((box, i) => placed(`box ${stateOf(box, i)}`, box.applied)),
    ...corners);
}

// A removed box keeps its line and its buttons, so that a second click cannot land on another's.
function showPanel() {
  const boxes = open.boxes[at];
  const pageDoubts = (open.plan.pages[at].doubts ?? []).map((doubt) => doubt.why);
  const doubts = new Set([...open.plan.doubts ?? [], ...pageDoubts, ...boxes.map((box) => box.doubt).filter(Boolean)]);
  $("doubts").replaceChildren(...[...doubts].map((doubt) => element("li", {}, doubt)));
  if (doubts.size === 0) $("doubts").append(element("small", {}, "Nothing on this page."));
  $("boxes").replaceChildren(...boxes.map((box, i) => {
    const choice = (label, verdict) => element("button", {
      ariaPressed: String(box.verdict === verdict),
      onclick: (event) => {
        event.stopPropagation();
        if (event.detail > 1) return;
        current = i;
        if (box.verdict !== verdict) edit(() => { box.verdict = verdict; });
        $("view").focus();
      },
    }, label);
    return element("li", { className: stateOf(box, i), onclick: () => select(i) },
      box.reason, element("small", {}, describe(box)), element("small", {}, (!box.drawn && open.rules[box.rule]) || ""),
      choice("Accept", "accepted"), choice(box.drawn ? "Remove" : "Reject", "rejected"));
  }));
  if (boxes.length === 0) $("boxes").append(element("small", {}, "None."));
  $("selected").hidden = !boxes[current];
  $("box-reason").value = boxes[current]?.reason ?? "";
  const withheld = open.withheldFields();
  $("fields").replaceChildren(...open.fields.filter((field) => field.value).map(({ name, value }) => element("li", {},
    element("label", {}, element("input", {
      type: "checkbox", name, checked: withheld.includes(name),
      onchange: ({ target }) => {
        edit(() => { open.withheld = target.checked ? [...withheld, name] : withheld.filter((other) => other !== name); });
        $("fields").querySelector(`[name=${name}]`).focus();
      },
    }), ` ${name}`, element("small", {}, value)))));
}

function reveal() {
  for (const shown of document.querySelectorAll(".current")) shown.scrollIntoView({ block: "nearest", inline: "nearest" });
  noteSeen();
}

/** The selection stops at the first box and at the last. @param {number} i */
function select(i) {
  current = Math.min(Math.max(i, 0), open.boxes[at].length - 1);
  show();
  reveal();
}

/** Decides the selected box, and moves only to a later one that is undecided. @param {string} verdict */
function decide(verdict) {
  const boxes = open.boxes[at];
  if (!boxes[current] || !open.editable) return;
  if (boxes[current].verdict !== verdict) edit(() => { boxes[current].verdict = verdict; });
  const next = boxes.findIndex((box, i) => i > current && box.verdict === "undecided");
  select(next < 0 ? current : next);
}

async function undo() {
  const page = open.editable ? open.undo() : undefined;
  if (page === undefined) return;
  save();
  if (page !== at) await turnTo(page);
  show();
}

/** Goes to the next thing that needs a look, and finishes only when there is none. @param {boolean} [confirmed] */
async function finish(confirmed = false) {
  if (!open.editable) return;
  const [undecided] = open.find((box) => box.verdict === "undecided");
  const [unseen] = open.unseen();
  if (undecided || unseen) {
    // The message takes room from the view, so it must be there before the view is scrolled.
    say(`Not finished: this document had ${remaining()}. Look at what is shown, and press F again.`);
    const page = Math.min(undecided?.page ?? Infinity, unseen?.page ?? Infinity);
    if (page !== at) {
      await turnTo(page);
    } else if (undecided?.page === at) {
      select(undecided.index);
    } else {
      const marker = $("overlay").appendChild(placed("", unseen.area));
      marker.scrollIntoView({ block: "center", inline: "center" });
      marker.remove();
      open.seen.add(unseen.key);
      noteSeen();
    }
    return;
  }
  const rejected = open.find((box) => box.verdict === "rejected" && !box.doubt && !box.drawn && box.finder !== "reviewer");
  if (rejected.length > 0 && !confirmed) {
    $("rejected").replaceChildren(...rejected.map(({ page, box }) => element("li", {}, `Page ${page + 1}: rule ${box.rule} (${box.reason})`)));
    return $("confirm").showModal();
  }
  // The document stays on show, so that one more F cannot finish the next unseen.
  await open.finish();
  show();
}

/** @param {PointerEvent} event @returns {number[]} */
function pixelAt(event) {
  const { width, height } = open.plan.pages[at];
  const shown = $("overlay").getBoundingClientRect();
  const scale = (offset, of, to) => Math.round(Math.min(Math.max(offset / of, 0), 1) * to);
  return [scale(event.clientX - shown.left, shown.width, width), scale(event.clientY - shown.top, shown.height, height)];
}

/**
 * Says what a drag does: a corner of the selected box resizes it, its inside moves it, and elsewhere draws a new one.
 * @param {PointerEvent} down @returns {{box?: object, to: (event: PointerEvent) => number[]}}
 */
function gesture(down) {
  const [x, y] = pixelAt(down);
  const from = (fixedX, fixedY) => (event) => {
    const [toX, toY] = pixelAt(event);
    return [Math.min(fixedX, toX), Math.min(fixedY, toY), Math.max(fixedX, toX), Math.max(fixedY, toY)];
  };
  const box = open.boxes[at][current];
  if (!box || box.verdict === "rejected") return { to: from(x, y) };
  const [left, top, right, bottom] = box.applied;
  const screen = onScreen(box.applied);
  const side = [0, 2].find((i) => Math.abs(down.clientX - screen[i]) <= 6);
  const end = [1, 3].find((i) => Math.abs(down.clientY - screen[i]) <= 6);
  if (side !== undefined && end !== undefined) return { box, to: from(box.applied[2 - side], box.applied[4 - end]) };
  if (x < left || x >= right || y < top || y >= bottom) return { to: from(x, y) };
  const { width, height } = open.plan.pages[at];
  return {
    box,
    to: (event) => {
      const [toX, toY] = pixelAt(event);
      const across = Math.min(Math.max(toX - x, -left), width - right);
      const along = Math.min(Math.max(toY - y, -top), height - bottom);
      return [left + across, top + along, right + across, bottom + along];
    },
  };
}

$("overlay").onpointerdown = (down) => {
  if (down.button !== 0 || busy || !open.editable) return;
  const overlay = $("overlay");
  $("view").focus({ preventScroll: true });
  const { box, to } = gesture(down);
  let outline = overlay.appendChild(placed("box accepted", to(down)));
  dragging = true;
  overlay.setPointerCapture(down.pointerId);
  overlay.onpointermove = (event) => {
    const moved = placed("box accepted", to(event));
    outline.replaceWith(moved);
    outline = moved;
  };
  overlay.onpointerup = overlay.onpointercancel = (up) => {
    overlay.onpointermove = overlay.onpointerup = overlay.onpointercancel = null;
    dragging = false;
    const boxes = open.boxes[at];
    const applied = to(up);
    const [left, top, right, bottom] = onScreen(applied);
    const reason = $("reason").value.trim();
    if (up.type === "pointercancel" || Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 4) {
      const [x, y] = pixelAt(down);
      current = boxes.findLastIndex(({ applied: [x0, y0, x1, y1] }) => x >= x0 && x < x1 && y >= y0 && y < y1);
    } else if (Math.min(right - left, bottom - top) < 3) {
      say("That box was too thin to cover anything, and was not kept.");
    } else if (box) {
      edit(() => { box.applied = applied; });
    } else if (reason) {
      edit(() => { current = boxes.push({ applied, reason, drawn: true, verdict: "accepted" }) - 1; });
    } else {
      say("Give a reason before drawing a box.");
    }
    show();
  };
};

/** @param {string} id */
function toggle(id) {
  $(id).ariaPressed = String($("sheet").classList.toggle(id));
  reveal();
}

async function loadNextHeld() {
  const next = documents.find((doc) => doc.state === "held" && doc.id !== open.id);
  if (next) await load(next.id);
}

const actions = {
  a: () => decide("accepted"),
  r: () => decide("rejected"),
  j: () => select(current + 1),
  k: () => select(current - 1),
  n: () => attempt(() => turnTo(at + 1)),
  p: () => attempt(() => turnTo(at - 1)),
  u: () => attempt(undo),
  z: () => toggle("zoom"),
  v: () => toggle("preview"),
  f: () => attempt(() => finish()),
  d: () => attempt(loadNextHeld),
};
const buttons = { next: "n", previous: "p", undo: "u", zoom: "z", preview: "v", submit: "f", onward: "d" };
for (const [id, key] of Object.entries(buttons)) {
  $(id).onclick = (event) => {
    // A double click on Finish must not go to a doubt and finish in one.
    if (event.detail < 2 || id !== "submit") actions[key]();
  };
}
$("reload").onclick = () => attempt(() => load(open.id));
$("reopen").onclick = () => attempt(async () => {
  await api(`/${open.id}/reopen`, { method: "POST" });
  await load(open.id);
});
$("back").onclick = () => $("confirm").close();
$("anyway").onclick = () => {
  $("confirm").close();
  attempt(() => finish(true));
};
$("page").onchange = () => attempt(() => turnTo($("page").valueAsNumber - 1));
$("box-reason").onchange = () => {
  const reason = $("box-reason").value.trim();
  if (reason) edit(() => { open.boxes[at][current].reason = reason; });
  show();
};
$("view").onscroll = noteSeen;

document.onkeydown = (event) => {
  if (event.target.matches("input:not([type=checkbox])")) {
    if (event.key === "Escape" || event.key === "Enter") $("view").focus();
    return;
  }
  // A key that is held down must not decide boxes that nobody has looked at.
  if (!open || busy || dragging || event.repeat || event.altKey || $("confirm").open) return;
  const key = event.key.toLowerCase();
  if (!event.ctrlKey && !event.metaKey) {
    actions[key]?.();
  } else if (key === "z") {
    actions.u();
  }
};
window.onhashchange = () => location.reload();
window.onbeforeunload = (event) => {
  if (open?.editable && (open.unsaved || open.saving)) event.preventDefault();
};

poll();
