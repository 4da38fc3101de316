// Elements and numbers. Text from the measured program only ever becomes a text node.

const find = (selector) => document.querySelector(selector);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A result file's table, as a list of objects that know their own numbers.
function rowsOf(table) {
  const columns = Object.keys(table);
  return table[columns[0]].map((_, index) => {
    const row = { index };
    for (const column of columns) row[column] = table[column][index];
    return row;
  });
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 }).format;
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;

function scaled(number, step, suffixes) {
  let rank = 0;
  for (; Math.abs(number) >= step * 0.9995 && rank + 1 < suffixes.length; ++rank) number /= step;
  return rounded(number) + suffixes[rank];
}

function brief(number, unit) {
  return unit === "ns" ? scaled(number, 1000, [" ns", " µs", " ms", " s"])
                       : scaled(number, 1000, ["", "k", "M", "G", "T", "P"]);
}

// JavaScript rounds integers above 2^53, so their last digits are not shown.
function amount(number, unit) {
  if (unit === "ns") return brief(number, unit);
  return Math.abs(number) > Number.MAX_SAFE_INTEGER ? number.toExponential(12) : grouped(number);
}

function percent(share) {
  if (!Number.isFinite(share)) return "";
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

// Without template arguments and parameters, where a long name would hide what matters.
function shortName(name) {
  for (const inner of [/(?<!operator<?)<[^<>]*>/g, /(?<=[\w›])\((?!anonymous)[^()]+\)/g]) {
    if (name.length <= 60) break;
    for (let before; before !== name;) {
      before = name;
      name = name.replace(inner, (match) => (match[0] === "<" ? "‹…›" : "❲…❳"));
    }
  }
  return name.replace(/[‹›❲❳]/g, (mark) => "<>()"["‹›❲❳".indexOf(mark)]);
}
