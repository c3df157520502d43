
// Reading: where the reader is, what is highlighted, the address and the keys.

const MOST_UNITS_MARKED = 200;
const SCREENS_LAID_OUT = 3;

let selected = null;

/** Highlight some units, and these words within them. */
function highlight(start, end, words) {
  for (const unit of document.querySelectorAll(".selected")) unit.classList.remove("selected");
  const own = units.slice(start, end);
  for (const unit of own) unit.classList.add("selected");
  if (!CSS.highlights) return;
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"));
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{sc=Arabic}\\p{sc=Hebrew}\\p{sc=Devanagari}]";
  const edge = `(?:(?<!${letter})|(?!${letter}))`;
  const pattern = new RegExp(`${edge}(?:${escaped.join("|")})${edge}`, "giu");
  const marks = new Highlight();
  for (const unit of words.length ? own.slice(0, MOST_UNITS_MARKED) : []) {
    const texts = document.createTreeWalker(unit, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const nodes = { startContainer: texts.currentNode, endContainer: texts.currentNode };
      for (const { 0: word, index } of texts.currentNode.data.matchAll(pattern)) {
        marks.add(new StaticRange({ ...nodes, startOffset: index, endOffset: index + word.length }));
      }
    }
  }
  CSS.highlights.set("keywords", marks);
}

/** Select a section, or with null nothing. */
function select(section) {
  selected?.link.removeAttribute("aria-current");
  selected = section;
  highlight(section?.start ?? 0, section?.end ?? 0, section?.keywords ?? []);
  if (!section) return;
  for (const outer of pathTo(section.start).slice(0, section.level - 1)) unfold(outer, true);
  section.link.ariaCurrent = "location";
}

/**
 * A sheet out of sight has a guessed height until the browser lays it out. If that happened just
 * after a jump, the text would shift, so the sheets around the target are laid out first.
 */
function layOutAround(target) {
  const own = target.closest(".sheet");
  own.classList.add("laid-out");
  for (const side of ["previousElementSibling", "nextElementSibling"]) {
    let height = 0;
    for (let sheet = own[side]; sheet && height < SCREENS_LAID_OUT * innerHeight; sheet = sheet[side]) {
      sheet.classList.add("laid-out");
      height += sheet.offsetHeight;
    }
  }
}

/** The focus follows, so that Page Down scrolls the text. */
function scrollToText(target) {
  showOutline(false);
  layOutAround(target);
  target.scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function jumpTo(section) {
  if (!section) return;
  select(section);
  scrollToText(section.opening);
  showRow(section);
  replaceAddress(section.link.hash);
}

const unitAt = (offset) => Math.max(data.starts.findLastIndex((start) => start <= offset), 0);

/** `at` with `level` is a section, with `to` a passage, and alone a unit. */
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  // After a reload, unseen sheets have guessed heights, so a remembered position would be wrong.
  history.scrollRestoration = address.has("at") ? "manual" : "auto";
  if (!address.has("at") || !sections.length) return;
  const gaps = data.scales.map((scale) => Math.abs(scale - (Number(address.get("granularity")) || 1)));
  const cut = gaps.indexOf(Math.min(...gaps));
  select(null);
  if (cut !== Number(slider.value)) {
    slider.value = cut;
    showCut();
  }
  const unit = unitAt(Number(address.get("at")));
  const section = pathTo(unit)[Number(address.get("level")) - 1];
  if (section) return jumpTo(section);
  const opening = units[unit].previousElementSibling;
  scrollToText(opening?.matches(".opening") ? opening : units[unit]);
  if (!address.has("to")) return;
  highlight(unit, unitAt(Number(address.get("to")) - 1) + 1, address.getAll("mark").filter(Boolean));
  showFirstMark();
}

/** In a very long paragraph, a passage may lie screens below the paragraph's top. */
function showFirstMark() {
  const [mark] = CSS.highlights?.get("keywords") ?? [];
  if (!mark) return;
  const range = new Range();
  range.setStart(mark.startContainer, mark.startOffset);
  range.setEnd(mark.endContainer, mark.endOffset);
  const { bottom } = range.getBoundingClientRect();
  if (bottom > innerHeight) scrollBy(0, bottom - innerHeight / 2);
}

/** The first unit in sight. Sheets are searched first, so that no distant one is laid out. */
function unitInSight() {
  const edge = parseFloat(getComputedStyle(units[0]).scrollMarginTop) + 8;
  const isBelow = (box) => box.getBoundingClientRect().bottom > edge;
  const sheet = [...document.querySelectorAll(".sheet")].find(isBelow);
  const inSheet = [...(sheet?.querySelectorAll(".unit") ?? [])];
  return units.indexOf(inSheet.find(isBelow) ?? units.at(-1));
}

/** Near the end, a selected section is on the screen but cannot reach its top. */
function unitBeingRead() {
  const top = selected?.opening.getBoundingClientRect().top;
  return top >= 0 && top < innerHeight ? selected.start : unitInSight();
}

function followScroll() {
  const section = rowFor(unitInSight());
  if (!section || section.link.classList.contains("reading")) return;
  nav.querySelector(".reading")?.classList.remove("reading");
  section.link.classList.add("reading");
  if (!nav.matches(":hover, :focus-within")) showRow(section);
}

/** Change the outline, and keep the reader's place in the text and the focus. */
function slide() {
  const [unit, focused] = [unitBeingRead(), document.activeElement];
  const [wasScrolled, top] = [scrollY > 0, units[unit].getBoundingClientRect().top];
  select(null);
  showCut();
  layOutAround(units[unit]);
  if (wasScrolled) scrollBy(0, units[unit].getBoundingClientRect().top - top);
  if (focused.section) rowFor(focused.section.start).link.focus();
  else if (!focused.isConnected) byId("text").focus({ preventScroll: true });
  replaceAddress(addressOf(unit));
  followScroll();
}

function stepSlider(steps) {
  const before = slider.value;
  slider.value = Number(before) + steps;
  if (slider.value !== before) slide();
}

function stepSegment(steps) {
  jumpTo(segments[segments.indexOf(pathTo(unitBeingRead()).at(-1)) + steps]);
}

function stepFocus(link, steps) {
  const shown = [...nav.querySelectorAll("a")].filter((other) => other.offsetParent);
  shown[shown.indexOf(link) + steps]?.focus();
}

/** On a narrow screen the outline is a sheet over the text, which opens at the reader's place. */
function showOutline(isShown) {
  nav.classList.toggle("unfolded", isShown);
  byId("fold").ariaExpanded = isShown;
  const section = isShown && rowFor(unitBeingRead());
  if (section) showRow(section, true);
  return section;
}

nav.addEventListener("click", (event) => {
  const section = event.target.closest("a")?.section;
  if (!section || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  jumpTo(section);
});
slider.addEventListener("input", slide);
byId("fold").addEventListener("click", () => showOutline(!nav.classList.contains("unfolded")));
byId("text").addEventListener("pointerdown", () => showOutline(false));
addEventListener("hashchange", followAddress);
addEventListener("scroll", followScroll, { passive: true });
onKeys(document, {
  j: () => stepSegment(1),
  k: () => stepSegment(-1),
  o: () => showOutline(true)?.link.focus(),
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

// The way back keeps the search that led here.
const back = document.querySelector(".back");
if (back) {
  const search = new URLSearchParams(location.search);
  search.delete("id");
  back.search = search;
  if (search.get("q")) back.textContent = "← Results";
}
showCut();
followAddress();
followScroll();
