
const DOCUMENTS_A_PAGE = 200;
const SECTIONS_A_DOCUMENT = 12;
// What a word of the search scores, by where it is found. The start of a longer word scores a tenth.
const [IN_NAME, IN_TITLE, IN_KEYWORDS, AS_PREFIX] = [4, 2, 1, 0.1];
// In scripts without spaces between words, each character counts as a word.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, "gu");

const search = byId("search");
let words = [];
let matches = [];

/** Words in lower case and without accents, so that "cafe" finds "Café". */
function wordsOf(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().match(WORD) ?? [];
}

const spaced = (text) => ` ${wordsOf(text).join(" ")} `;
const holding = (terms, word) => (terms.includes(` ${word} `) ? 1 : terms.includes(` ${word}`) * AS_PREFIX);
const holdsAnyWord = (text) => words.some((word) => holding(spaced(text), word));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const most = (numbers) => numbers.reduce((best, number) => Math.max(best, number), 0);

function marked(text, className) {
  const pieces = words.length ? text.split(new RegExp(`(${WORD.source})`, "u")) : [text];
  return element("bdi", className, ...pieces.map((p) => (holdsAnyWord(p) ? element("mark", "", p) : p)));
}

/** Each word's score in a section. */
function scoresIn({ inTitle, inKeywords }) {
  return words.map((word) => Math.max(IN_TITLE * holding(inTitle, word), IN_KEYWORDS * holding(inKeywords, word)));
}

/** Zero unless the document has every word. Words count more when one section has them together. */
function scoreOf(entry) {
  entry.inName ??= spaced(`${entry.id} ${entry.title ?? ""}`);
  for (const section of entry.sections) {
    section.inTitle ??= spaced(section.title);
    section.inKeywords ??= spaced(section.keywords.join(" "));
  }
  const inSections = entry.sections.map(scoresIn);
  const best = words.map((word, at) => most([IN_NAME * holding(entry.inName, word), ...inSections.map((one) => one[at])]));
  return best.every(Boolean) ? sum(best) + most(inSections.map(sum)) / 2 : 0;
}

/** The sections that match the search best; if none matches, the top ones. */
function sectionsToShow({ sections }) {
  const scores = sections.map((section) => sum(scoresIn(section)));
  const best = most(scores);
  const top = sections.filter((section) => section.level === 1).length === 1 && sections.length > 1 ? 2 : 1;
  return sections.filter((section, at) => (best ? scores[at] === best : section.level === top && section.title));
}

function sectionLink(entry, section) {
  const link = element("a", "", marked(section.title || "Opening text", section.author ? "" : "inferred"));
  link.href = `${entry.address}${location.search}#at=${section.at}&level=${section.level}&granularity=1`;
  if (!section.author) link.title = "Inferred title";
  const keywords = holdsAnyWord(section.title) ? [] : section.keywords.filter(holdsAnyWord);
  if (keywords.length) link.append(element("span", "quiet", marked(keywords.join(", "))));
  return link;
}

function rowOf(entry) {
  const name = element("a", "name", marked(entry.title ?? entry.id));
  name.href = entry.address + location.search;
  const sections = sectionsToShow(entry);
  const links = sections.slice(0, SECTIONS_A_DOCUMENT).map((section) => sectionLink(entry, section));
  const rest = sections.length - links.length;
  if (rest) links.push(element("span", "quiet", `and ${rest} more`));
  const summary = element("span", "summary quiet", ...(entry.title ? [marked(entry.id), " · "] : []), entry.summary);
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
  // The address keeps the search, for a reload and for the way back from a document.
  replaceAddress(location.pathname + (search.value ? `?${new URLSearchParams({ q: search.value })}` : ""));
  words = wordsOf(search.value);
  for (const entry of data) entry.score = words.length ? scoreOf(entry) : 1;
  matches = data.filter((entry) => entry.score).sort((one, other) => other.score - one.score);
  const share = words.length ? `${matches.length.toLocaleString("en")} of ` : "";
  byId("count").textContent = share + counted(data.length, "document");
  byId("documents").replaceChildren();
  showMore();
}

search.value = new URLSearchParams(location.search).get("q") ?? "";
search.addEventListener("input", showMatches);
byId("more").addEventListener("click", () => showMore()[0].firstChild.focus());
showMatches();
