
const DOCUMENTS_A_PAGE = 200;
const SECTIONS_A_DOCUMENT = 12;

const search = byId("search");
let words = [];
let matches = [];

/** Lower-cased and without accents, so that "cafe" finds "Café". */
function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

const holdsAnyWord = (text) => words.some((word) => folded(text).includes(word));

function marked(text) {
  const pieces = words.length ? text.split(/(\s+)/) : [text];
  return element("bdi", "", ...pieces.map((p) => (holdsAnyWord(p) ? element("mark", "", p) : p)));
}

function sectionLink(entry, section) {
  const link = element("a", "", marked(section.title));
  link.href = `${entry.address}#section-${section.number}`;
  const keywords = holdsAnyWord(section.title) ? [] : section.keywords.filter(holdsAnyWord);
  if (keywords.length) link.append(element("span", "quiet", marked(keywords.join(", "))));
  return link;
}

/** The sections that hold the most words of the search; if none holds any, the top level. */
function sectionsToShow(entry) {
  const held = entry.sections.map(({ terms }) => words.filter((word) => terms.includes(word)).length);
  const most = held.reduce((one, other) => Math.max(one, other), 0);
  return entry.sections.filter((section, index) => (most ? held[index] === most : section.level === 1));
}

function rowOf(entry) {
  const name = element("a", "name", marked(entry.id));
  name.href = entry.address;
  const sections = sectionsToShow(entry);
  const links = sections.slice(0, SECTIONS_A_DOCUMENT).map((section) => sectionLink(entry, section));
  const rest = sections.length - links.length;
  if (rest) links.push(element("span", "quiet", `and ${rest} more`));
  const summary = element("span", "summary quiet", entry.summary);
  return element("li", "", name, summary, element("div", "sections", ...links));
}

function showMore() {
  const list = byId("documents");
  const rows = matches.slice(list.children.length, list.children.length + DOCUMENTS_A_PAGE).map(rowOf);
  list.append(...rows);
  byId("more").hidden = list.children.length === matches.length;
  return rows;
}

function showMatches() {
  words = folded(search.value).split(/\s+/).filter(Boolean);
  matches = data.filter((entry) => words.every((word) => entry.terms.includes(word)));
  const share = words.length ? `${matches.length.toLocaleString("en")} of ` : "";
  byId("count").textContent = share + counted(data.length, "document");
  byId("documents").replaceChildren();
  showMore();
}

for (const entry of data) {
  for (const section of entry.sections) section.terms = folded([section.title, ...section.keywords].join(" "));
  entry.terms = [folded(entry.id), ...entry.sections.map((section) => section.terms)].join(" ");
}
search.addEventListener("input", showMatches);
byId("more").addEventListener("click", () => showMore()[0].firstChild.focus());
addEventListener("pageshow", showMatches); // by then, going back has restored the search
onKeys(document, { "/": () => search.focus() });
