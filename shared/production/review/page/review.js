// Everything from a matter reaches the page through textContent, never as markup.
const $ = (id) => document.getElementById(id);

let documents = [];
// The open document: {id, digest, source, doubts, pages, at, current}. Pages are the held ones.
let open = null;
let busy = false;
// The decisions not yet sent, kept while the reviewer looks at another document.
const drafts = new Map();

async function api(path, options = {}) {
  const response = await fetch(`api/documents${path}`, {
    ...options,
    headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

function say(text) {
  $("message").textContent = text;
  $("message").hidden = !text;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Runs one request of the reviewer's at a time, and shows its failure.
async function attempt(work) {
  if (busy) return;
  busy = true;
  try {
    say("");
    await work();
  } catch (error) {
    say(error.message);
    if (error.status === 409) close();
  } finally {
    busy = false;
  }
}

function standing(doc) {
  if (doc.state === "held") return "Held";
  if (doc.state === "published") return `Published as ${doc.bates}`;
  if (doc.state === "superseded") return "Its rules were revised";
  if (doc.state === "failed") return `Failed: ${doc.detail}`;
  return doc.open ? "Being redacted…" : "Reviewed";
}

function showDocuments() {
  const held = documents.filter((doc) => doc.state === "held");
  $("count").textContent = `${held.length} of ${documents.length} still held`;
  $("documents").replaceChildren(...documents.map((doc) => element("li", {},
    element("button", {
      disabled: doc.state !== "held", ariaCurrent: String(doc.id === open?.id), onclick: () => attempt(() => load(doc)),
    }, doc.path, element("small", {}, standing(doc))))));
  $("idle").textContent = documents.some((doc) => doc.open)
    ? "Working…"
    : "Nothing is held any more. Run the same custody redact command again to collect the documents.";
}

async function poll() {
  try {
    const latest = await (await api("")).json();
    if (JSON.stringify(latest) !== JSON.stringify(documents) || latest.length === 0) {
      documents = latest;
      showDocuments();
    }
    if (!documents.some((doc) => doc.open)) return close();
    const first = documents.find((doc) => doc.state === "held");
    if (!open && first) await attempt(() => load(first));
  } catch (error) {
    say(error.status ? error.message : "custody review is not answering. Decisions that were sent are kept.");
    $("idle").textContent = "";
    if (error.status === 401) return;
  }
  setTimeout(poll, 700);
}

async function load(doc) {
  const { digest, plan, held } = await (await api(`/${doc.id}`)).json();
  if (drafts.get(doc.id)?.digest !== digest) {
    const pages = held.map((index) => ({
      ...plan.pages[index], index, seen: false,
      boxes: (plan.pages[index].boxes ?? []).map((box) => ({
        ...box, verdict: box.rejected ? "rejected" : box.doubt && !box.reviewer ? "undecided" : "accepted",
      })),
    }));
    drafts.set(doc.id, { id: doc.id, digest, source: plan.source, doubts: plan.doubts ?? [], total: plan.pages.length, pages, at: 0 });
  }
  const reasons = [...new Set(plan.pages.flatMap((page) => page.boxes ?? []).map((box) => box.reason))];
  await turnTo(drafts.get(doc.id), drafts.get(doc.id).at);
  $("reasons").replaceChildren(...reasons.map((value) => element("option", { value })));
  $("reason").value ||= reasons[0] ?? "Confidential";
  $("title").textContent = doc.path;
  showDocuments();
}

// A page counts as seen, and its boxes are shown, only once its image is there.
async function turnTo(draft, at) {
  const page = draft.pages[at];
  if (!page) return;
  const picture = await (await api(`/${draft.id}/pages/${page.index}`)).blob();
  URL.revokeObjectURL($("image").src);
  $("image").src = URL.createObjectURL(picture);
  await $("image").decode();
  page.seen = true;
  open = Object.assign(draft, { at, current: Math.max(0, page.boxes.findIndex((box) => box.verdict === "undecided")) });
  show();
  $("desk").scrollTo(0, 0);
  reveal();
}

function close() {
  open = null;
  show();
}

function placed(className, [left, top, right, bottom]) {
  const { width, height } = open.pages[open.at];
  const made = element("div", { className });
  Object.assign(made.style, {
    left: `${100 * left / width}%`, width: `${100 * (right - left) / width}%`,
    top: `${100 * top / height}%`, height: `${100 * (bottom - top) / height}%`,
  });
  return made;
}

function describe(box) {
  if (box.drawn) return "Drawn by you";
  return [`Rule ${box.rule}`, box.doubt, box.finder === "ocr" && `OCR confidence ${box.confidence}`].filter(Boolean).join(" · ");
}

function remaining() {
  const boxes = open.pages.flatMap((page) => page.boxes).filter((box) => box.verdict === "undecided").length;
  const pages = open.pages.filter((page) => !page.seen).length;
  return [boxes && `${boxes} ${boxes > 1 ? "boxes" : "box"} to decide`, pages && `${pages} ${pages > 1 ? "pages" : "page"} to see`]
    .filter(Boolean).join(", ");
}

function show() {
  for (const id of ["bar", "desk", "panel"]) $(id).hidden = !open;
  $("idle").hidden = Boolean(open);
  if (!open) return;
  const page = open.pages[open.at];
  const state = (box, i) => `${box.verdict}${i === open.current ? " current" : ""}`;
  const doubts = new Set([...open.doubts, ...(page.doubts ?? []).map((doubt) => doubt.why), ...page.boxes.map((box) => box.doubt).filter(Boolean)]);
  $("position").textContent = `Page ${page.index + 1} of ${open.total} (held: ${open.at + 1} of ${open.pages.length})`;
  $("previous").disabled = open.at === 0;
  $("next").disabled = open.at === open.pages.length - 1;
  $("doubts").replaceChildren(...[...doubts].map((doubt) => element("li", {}, doubt)));
  $("overlay").replaceChildren(
    ...(page.doubts ?? []).flatMap((doubt) => doubt.areas ?? []).map((area) => placed("area", area)),
    ...page.boxes.map((box, i) => placed(`box ${state(box, i)}`, box.applied)));
  $("boxes").replaceChildren(...page.boxes.map((box, i) => {
    const choice = (label, verdict) => element("button", {
      ariaPressed: String(box.verdict === verdict),
      onclick: (event) => { event.stopPropagation(); open.current = i; decide(verdict); },
    }, label);
    return element("li", { className: state(box, i), onclick: () => select(i) },
      box.reason, element("small", {}, describe(box)), choice("Accept", "accepted"), choice(box.drawn ? "Remove" : "Reject", "rejected"));
  }));
  if (page.boxes.length === 0) $("boxes").append(element("small", {}, "None."));
  $("submit").disabled = remaining() !== "";
  $("remaining").textContent = remaining() || "Accepted boxes will be burned in.";
}

function reveal() {
  for (const shown of document.querySelectorAll(".current")) shown.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function select(i) {
  const count = open.pages[open.at].boxes.length;
  open.current = count ? (i + count) % count : 0;
  show();
  reveal();
}

function decide(verdict) {
  const { boxes } = open.pages[open.at];
  const box = boxes[open.current];
  if (!box) return;
  box.verdict = verdict;
  if (box.drawn && verdict === "rejected") boxes.splice(open.current, 1);
  const undecided = boxes.findIndex((other) => other.verdict === "undecided");
  select(undecided < 0 ? open.current : undecided);
}

async function finish() {
  if (remaining()) return say(`This document still has ${remaining()}.`);
  const pages = open.pages.map((page) => ({
    page: page.index,
    accepted: page.boxes.filter((box) => !box.drawn).map((box) => box.verdict === "accepted"),
    drawn: page.boxes.filter((box) => box.drawn).map((box) => ({ at: box.applied, reason: box.reason })),
  }));
  await api(`/${open.id}`, { method: "POST", body: JSON.stringify({ source: open.source, plan: open.digest, pages }) });
  drafts.delete(open.id);
  close();
}

function pixelAt(event) {
  const { width, height } = open.pages[open.at];
  const shown = $("overlay").getBoundingClientRect();
  const scale = (offset, of, to) => Math.round(Math.min(Math.max(offset / of, 0), 1) * to);
  return [scale(event.clientX - shown.left, shown.width, width), scale(event.clientY - shown.top, shown.height, height)];
}

// A drag draws a box, and a click selects the one under it.
$("overlay").onpointerdown = (down) => {
  if (down.button !== 0 || busy) return;
  const overlay = $("overlay");
  const [x, y] = pixelAt(down);
  const dragged = (event) => {
    const [toX, toY] = pixelAt(event);
    return [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];
  };
  let outline = overlay.appendChild(placed("box accepted", dragged(down)));
  overlay.setPointerCapture(down.pointerId);
  overlay.onpointermove = (event) => outline.replaceWith(outline = placed("box accepted", dragged(event)));
  overlay.onpointerup = overlay.onpointercancel = (up) => {
    overlay.onpointermove = overlay.onpointerup = overlay.onpointercancel = null;
    const { boxes } = open.pages[open.at];
    const applied = dragged(up);
    const reason = $("reason").value.trim();
    if (up.type === "pointercancel" || Math.min(Math.abs(up.clientX - down.clientX), Math.abs(up.clientY - down.clientY)) < 3) {
      const under = boxes.findIndex(({ applied: [left, top, right, bottom] }) => x >= left && x < right && y >= top && y < bottom);
      return select(under < 0 ? open.current : under);
    }
    say(reason ? "" : "Give a reason before drawing a box.");
    select(reason ? boxes.push({ applied, reason, drawn: true, verdict: "accepted" }) - 1 : open.current);
  };
};

function toggle(id) {
  $(id).ariaPressed = String($("sheet").classList.toggle(id));
  reveal();
}

const actions = {
  a: () => decide("accepted"),
  r: () => decide("rejected"),
  j: () => select(open.current + 1),
  k: () => select(open.current - 1),
  n: () => attempt(() => turnTo(open, open.at + 1)),
  p: () => attempt(() => turnTo(open, open.at - 1)),
  z: () => toggle("zoom"),
  v: () => toggle("preview"),
  f: () => attempt(finish),
};
for (const [id, key] of Object.entries({ next: "n", previous: "p", zoom: "z", preview: "v", submit: "f" })) $(id).onclick = actions[key];

document.onkeydown = (event) => {
  // A key that is held down must not decide boxes that nobody has looked at.
  if (!open || busy || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target === $("reason")) return;
  actions[event.key.toLowerCase()]?.();
};
window.onhashchange = () => location.reload();

poll();
