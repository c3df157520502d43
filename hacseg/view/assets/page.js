"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Strings among the children become text nodes, so a document's words are never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Change the address without adding to the history. */
function replaceAddress(address) {
  history.replaceState(null, "", address);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Bind single keys, except while the reader types or uses one of the browser's shortcuts. */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.type === "search";
    if (isTaken || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event.target);
  });
}

if (byId("search")) onKeys(document, { "/": () => (byId("search").focus(), byId("search").select()) });
