
const MOST_ROWS_UNFOLDED = 200;
const MOST_UNITS_MARKED = 200;
const TERMS_A_SIDE = 3;

const units = [...document.querySelectorAll(".unit")];
const slider = byId("granularity");
const nav = byId("outline");
let sections = [];
let segments = [];
let selected = null;

/** Show one of the outlines that were cut beforehand. */
function showCut() {
  sections = data.cuts[slider.value].map((section) => ({ ...section, children: [] }));
  const ancestors = [{ children: [] }];
  for (const section of sections) {
    ancestors.length = section.level;
    section.parent = ancestors.at(-1);
    section.parent.children.push(section);
    ancestors.push(section);
  }
  segments = sections.filter((section) => !section.children.length);
  nav.replaceChildren(listOf(ancestors[0].children));
  placeOpenings();
  const isOwn = Number(slider.value) === data.chosen;
  byId("count").value = counted(segments.length, "segment") + (isOwn ? " (as run)" : "");
  slider.setAttribute("aria-valuetext", byId("count").value);
}

function labelOf(section) {
  return [element("span", "number", section.number), element("bdi", "", section.title)];
}

function listOf(siblings) {
  const list = element("ul");
  for (const section of siblings) {
    section.link = element("a", "", ...labelOf(section));
    section.link.href = `#section-${section.number}`;
    section.link.title = `${section.place}: ${section.keywords.join(", ")}`;
    section.link.section = section;
    list.append(element("li", "", section.link));
    if (!section.children.length) continue;
    section.toggle = element("button");
    section.toggle.tabIndex = -1; // the arrow keys fold, so Tab need not stop twice a row
    section.toggle.ariaLabel = `Subsections of ${section.title}`;
    section.toggle.onclick = () => unfold(section, !section.list || section.list.hidden);
    section.link.before(section.toggle);
    unfold(section, sections.length <= MOST_ROWS_UNFOLDED);
  }
  return list;
}

/** A section's rows are made when they are first shown. */
function unfold(section, isOpen) {
  if (!section.toggle) return;
  if (isOpen && !section.list) section.link.after((section.list = listOf(section.children)));
  if (section.list) section.list.hidden = !isOpen;
  section.toggle.ariaExpanded = isOpen;
}

/** Before each segment: its boundary, and the titles of all the sections that start there. */
function placeOpenings() {
  for (const old of document.querySelectorAll(".opening")) old.remove();
  segments.forEach((segment, index) => {
    const starting = [segment];
    while (starting[0].parent.start === segment.start) starting.unshift(starting[0].parent);
    const opening = element("div", "opening");
    opening.tabIndex = -1;
    if (index) opening.append(boundaryOf(starting[0], segments[index - 1], segment));
    for (const section of starting) {
      opening.append(element(`h${Math.min(section.level + 1, 6)}`, "title", ...labelOf(section)));
      section.opening = opening;
    }
    units[segment.start].before(opening);
  });
}

function boundaryOf(section, before, after) {
  const termsOf = (own, other) =>
    own.keywords.filter((word) => !other.keywords.includes(word)).slice(0, TERMS_A_SIDE).join(", ");
  const terms = element(
    "span",
    "terms",
    element("bdi", "before", termsOf(before, after)),
    " → ",
    element("bdi", "after", termsOf(after, before)),
  );
  const gauge = element("span", "gauge");
  gauge.style.setProperty("--share", `${100 * section.strength}%`);
  const rule = section.rule ? `${section.rule} · ` : "";
  const strength = section.author
    ? element("span", "strength", "author's heading")
    : element("span", "strength", `${rule}strength`, gauge, section.strength.toFixed(2));
  return element("div", `boundary quiet${section.level === 1 ? " top" : ""}`, terms, strength);
}

function reveal(section) {
  if (!section.parent.parent) return;
  reveal(section.parent);
  unfold(section.parent, true);
}

/** Highlight a section, or with null nothing. */
function select(section) {
  selected?.link.removeAttribute("aria-current");
  for (const unit of document.querySelectorAll(".selected")) unit.classList.remove("selected");
  CSS.highlights?.clear();
  selected = section;
  if (!section) return;
  reveal(section);
  section.link.ariaCurrent = "location";
  const own = units.slice(section.start, section.end);
  for (const unit of own) unit.classList.add("selected");
  if (CSS.highlights) markKeywords(section.keywords, own.slice(0, MOST_UNITS_MARKED));
}

function markKeywords(keywords, within) {
  const wanted = new Set(keywords.map((word) => word.toLowerCase()));
  const marks = new Highlight();
  for (const { lastChild: text } of within) {
    for (const word of text?.data?.matchAll(/[\p{L}\p{M}]+/gu) ?? []) {
      if (!wanted.has(word[0].toLowerCase())) continue;
      const range = { startOffset: word.index, endOffset: word.index + word[0].length };
      marks.add(new StaticRange({ startContainer: text, endContainer: text, ...range }));
    }
  }
  CSS.highlights.set("keywords", marks);
}

function jumpTo(section) {
  if (!section) return;
  select(section);
  showOutline(false);
  section.opening.scrollIntoView();
  section.link.scrollIntoView({ block: "nearest" });
}

function followAddress() {
  const named = sections.find((section) => location.hash === `#section-${section.number}`);
  // After a reload, unseen sheets have guessed heights, so a remembered position would be wrong.
  history.scrollRestoration = named ? "manual" : "auto";
  jumpTo(named);
}

/** The first unit in sight. Sheets are searched first, so that no distant one is laid out. */
function unitInSight() {
  const edge = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) + 8;
  const isBelow = (box) => box.getBoundingClientRect().bottom > edge;
  const sheet = [...byId("text").children].find(isBelow);
  return [...(sheet?.querySelectorAll(".unit") ?? [])].find(isBelow) ?? units.at(-1);
}

function segmentInSight() {
  const number = Number(unitInSight().dataset.number);
  return segments.find((segment) => segment.end >= number);
}

function followScroll() {
  let section = segmentInSight();
  while (section?.parent?.parent && !(section.link && section.link.offsetParent)) {
    section = section.parent;
  }
  if (!section || section.link.classList.contains("reading")) return;
  nav.querySelector(".reading")?.classList.remove("reading");
  section.link.classList.add("reading");
  if (!nav.matches(":hover")) section.link.scrollIntoView({ block: "nearest" });
}

/** Change the outline, and keep the reader's place in the text. */
function slide() {
  const anchor = unitInSight();
  const [wasScrolled, top] = [scrollY > 0, anchor.getBoundingClientRect().top];
  select(null);
  showCut();
  if (wasScrolled) scrollBy(0, anchor.getBoundingClientRect().top - top);
  followScroll();
}

function stepSlider(steps) {
  slider.value = Number(slider.value) + steps;
  slide();
}

function stepSegment(steps) {
  // Near the end, a selected segment is on the screen but cannot reach its top.
  const top = selected?.opening.getBoundingClientRect().top;
  const start = top >= 0 && top < innerHeight ? selected.start : segmentInSight()?.start;
  jumpTo(segments[segments.findIndex((segment) => segment.start === start) + steps]);
}

function stepFocus(link, steps) {
  const shown = [...nav.querySelectorAll("a")].filter((other) => other.offsetParent);
  shown[shown.indexOf(link) + steps]?.focus();
}

function showOutline(isShown) {
  nav.classList.toggle("unfolded", isShown);
  byId("fold").ariaExpanded = isShown;
}

nav.addEventListener("click", (event) => {
  const section = event.target.closest("a")?.section;
  jumpTo(section);
  // On a narrow screen the outline has just closed, and would take the focus with it.
  if (section && !nav.offsetParent) section.opening.focus({ preventScroll: true });
});
slider.addEventListener("input", slide);
byId("fold").addEventListener("click", () => showOutline(!nav.classList.contains("unfolded")));
addEventListener("hashchange", followAddress);
addEventListener("scroll", followScroll, { passive: true });
onKeys(document, {
  j: () => stepSegment(1),
  k: () => stepSegment(-1),
  "-": () => stepSlider(-1),
  "+": () => stepSlider(1),
  "=": () => stepSlider(1),
  Escape: () => (select(null), showOutline(false)),
});
onKeys(nav, {
  ArrowDown: (link) => stepFocus(link, 1),
  ArrowUp: (link) => stepFocus(link, -1),
  ArrowRight: (link) => link.section && unfold(link.section, true),
  ArrowLeft: (link) => link.section && unfold(link.section, false),
});

showCut();
followAddress();
followScroll();
