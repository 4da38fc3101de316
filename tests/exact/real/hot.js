// Makes V8 optimise a function, throw the code away when the types change, and compile a regexp.
function total(items) {
    let sum = 0;
    for (const item of items) sum = (sum * 31 + item.value) % 1000003;
    return sum;
}

const makers = [n => ({ value: n }), n => ({ value: n + 0.5 }), n => ({ other: 1, value: n })];
for (const make of makers) {
    const items = Array.from({ length: 2000 }, (_, n) => make(n));
    let sum = 0;
    for (let round = 0; round < 500; ++round) sum += total(items);
    console.log(sum, JSON.stringify(items).match(/\d*7\b/g).length);
}
