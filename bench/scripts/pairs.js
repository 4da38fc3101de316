// Counts the pairs of neighbouring words, and sorts them.
const words = require("fs").readFileSync(0, "latin1").split(/\s+/);
const counts = new Map();
words.forEach((word, index) => {
    const pair = `${word} ${words[index + 1]}`;
    counts.set(pair, (counts.get(pair) ?? 0) + 1);
});
const ranked = [...counts].sort((one, other) => other[1] - one[1] || (one[0] < other[0] ? -1 : 1));
console.log(JSON.stringify(ranked.slice(0, 20)));
