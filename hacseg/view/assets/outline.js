
// The outline: its rows beside the text, and its titles within the text.

const MOST_ROWS_UNFOLDED = 200;
const TERMS_A_SIDE = 3;

const units = [...document.querySelectorAll(".unit")];
const slider = byId("granularity");
const nav = byId("outline");
let sections = [];
let segments = [];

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
  const legend = element("p", "quiet", "Titles in ", element("span", "inferred", "italics"), " are inferred.");
  legend.hidden = !sections.some((section) => section.title && !section.author);
  nav.replaceChildren(legend, listOf(ancestors[0].children));
  placeOpenings();
  const isOwn = data.scales[slider.value] === 1;
  byId("count").value = counted(segments.length, "segment") + (isOwn ? " (as run)" : "");
  slider.setAttribute("aria-valuetext", byId("count").value);
}

/** A place is an offset in the text, so it means the same at every granularity. */
function addressOf(unit, level) {
  return `#at=${data.starts[unit]}${level ? `&level=${level}` : ""}&granularity=${data.scales[slider.value]}`;
}

function labelOf(section) {
  if (!section.title) return element("bdi", "untitled", "Opening text");
  return element("bdi", section.author ? "" : "inferred", section.title);
}

function listOf(siblings) {
  const list = element("ul");
  for (const section of siblings) {
    section.link = element("a", "", labelOf(section));
    section.link.href = addressOf(section.start, section.level);
    const origin = section.author || !section.title ? "" : "Inferred title";
    section.link.title = [origin, section.place, section.keywords.join(", ")].filter(Boolean).join(" · ");
    section.link.section = section;
    list.append(element("li", "", section.link));
    if (!section.children.length) continue;
    section.toggle = element("button");
    section.toggle.tabIndex = -1; // the arrow keys fold, so Tab need not stop twice a row
    section.toggle.ariaLabel = `Subsections of ${section.title}`;
    section.toggle.onclick = () => unfold(section, !isUnfolded(section));
    section.link.before(section.toggle);
    // Folding an only section, such as a document's title, would hide the whole outline.
    unfold(section, sections.length <= MOST_ROWS_UNFOLDED || siblings.length === 1);
  }
  return list;
}

const isUnfolded = (section) => Boolean(section.list) && !section.list.hidden;

/** A section's rows are made when they are first shown. */
function unfold(section, isOpen) {
  if (!section.toggle) return;
  if (isOpen && !section.list) section.link.after((section.list = listOf(section.children)));
  if (section.list) section.list.hidden = !isOpen;
  section.toggle.ariaExpanded = isOpen;
}

/** The sections that hold a unit, from the top level down. */
function pathTo(unit) {
  return sections.filter((section) => section.start <= unit && unit < section.end);
}

/** The innermost section that holds a unit and has a row to see. */
function rowFor(unit) {
  return pathTo(unit).find((section) => !isUnfolded(section));
}

/** Scroll the outline alone: scrollIntoView would move the text as well. */
function showRow({ link }, isCentred) {
  const [row, box] = [link.getBoundingClientRect(), nav.getBoundingClientRect()];
  if (isCentred || row.top < box.top || row.bottom > box.bottom) {
    nav.scrollTop += (row.top + row.bottom - box.top - box.bottom) / 2;
  }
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
      if (section.title) opening.append(headingOf(section));
      section.opening = opening;
    }
    units[segment.start].before(opening);
  });
}

function headingOf(section) {
  const heading = element(`h${Math.min(section.level + 1, 6)}`, "title", labelOf(section));
  if (!section.author) heading.append(" ", element("span", "tag quiet", "inferred"));
  if (section.place) heading.append(" ", element("span", "place quiet", section.place));
  return heading;
}

/** An author's boundary is only a line. An inferred one shows why it is there. */
function boundaryOf(section, before, after) {
  const boundary = element("div", `boundary quiet${section.level === 1 ? " top" : ""}`);
  boundary.classList.toggle("written", section.author);
  if (section.author) return boundary;
  const termsOf = (own, other) =>
    own.keywords.filter((word) => !other.keywords.includes(word)).slice(0, TERMS_A_SIDE).join(", ");
  const [left, entered] = [termsOf(before, after), termsOf(after, before)];
  const gauge = element("span", "gauge");
  gauge.style.setProperty("--share", `${100 * section.strength}%`);
  const rule = section.rule ? `${section.rule} · ` : "";
  boundary.append(
    element("span", "terms", element("bdi", "before", left), " → ", element("bdi", "after", entered)),
    element("span", "strength", `${rule}strength`, gauge, section.strength.toFixed(2)),
  );
  return boundary;
}
