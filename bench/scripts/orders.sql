-- The sqlite3 benchmark: inserts, indexes, a join, grouping and a window, all in memory.
PRAGMA temp_store = MEMORY;
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO customers SELECT i, printf('customer %x', i * 2654435761 % 1000003), i % 37 FROM n;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)
INSERT INTO orders SELECT i, 1 + i * 7919 % 20000, i * 104729 % 99991, hex(i * 31 % 4093) FROM n;

CREATE INDEX orders_by_customer ON orders(customer, cents);

SELECT region, count(*), sum(cents), max(name)
FROM orders JOIN customers ON customers.id = customer GROUP BY region;
SELECT note, count(*) FROM orders WHERE note LIKE '%33%' GROUP BY note ORDER BY 2 DESC, 1 LIMIT 20;
SELECT sum(place * cents)
FROM (SELECT cents, rank() OVER (PARTITION BY customer ORDER BY cents) AS place FROM orders);
