"use strict";
// The page reads whole without this script, which adds only convenience.
const items = [...document.querySelectorAll(".item")];

// A link into a folded section unfolds it.
function reveal(id) {
  const target = document.getElementById(id);
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.hidden = false;
    fold.open = true;
  }
  return target;
}
addEventListener("click", event => reveal(event.target.closest?.('a[href^="#"]')?.hash.slice(1)));
addEventListener("hashchange", () => reveal(location.hash.slice(1)));
reveal(location.hash.slice(1))?.scrollIntoView();

// What went wrong is usually at the console's end.
function showEnd(item) {
  const log = item?.matches(".item.bad[open]") && item.querySelector(".console");
  if (log && !log.querySelector(`[id="${CSS.escape(location.hash.slice(1))}"]`)) log.scrollTop = log.scrollHeight;
}
addEventListener("toggle", event => showEnd(event.target), true);
showEnd(items[0]);

const filter = document.querySelector(".filter input");
if (filter) {
  filter.parentElement.hidden = false;
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const item of items) {
      const row = item.firstElementChild;
      const text = `${row.firstElementChild.getAttribute("aria-label")} ${row.textContent}`.toLowerCase();
      item.hidden = !words.every(word => text.includes(word));
    }
    filter.nextElementSibling.value = filter.value && `${items.filter(item => !item.hidden).length} of ${items.length}`;
  });
}

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === filter) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    items.find(item => !item.hidden)?.firstElementChild.focus();
  } else if (event.key === "/" && filter) {
    event.preventDefault();
    filter.focus();
  } else if (event.key === "j" || event.key === "k") {
    const shown = items.filter(item => !item.hidden);
    const at = shown.indexOf(document.activeElement.closest(".item"));
    shown[Math.max(0, at + (event.key === "j" ? 1 : -1))]?.firstElementChild.focus();
  }
});

// A line follows the pointer across the lanes of a plot, and tells the time.
const cursor = document.createElement("div");
cursor.className = "cursor";
const clock = cursor.appendChild(document.createElement("span"));
addEventListener("pointermove", event => {
  const trace = event.target.closest?.(".trace");
  if (!trace) return cursor.remove();
  const plot = trace.closest(".plot"), box = trace.getBoundingClientRect();
  const from = Number(plot.dataset.from), span = Number(plot.dataset.to) - from;
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => span >= size) ?? ["ns", 1];
  clock.textContent = ((from + span * (event.clientX - box.left) / box.width) / size).toFixed(size > 1 ? 3 : 0) + unit;
  cursor.style.left = `${event.clientX - plot.getBoundingClientRect().left}px`;
  if (cursor.parentElement !== plot) plot.append(cursor);
});
