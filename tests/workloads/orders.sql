-- Inserts, indexes, joins and groups, in SQL that both H2 and SQLite accept.
CREATE TABLE digits (d INT);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);

CREATE TABLE orders (id INT PRIMARY KEY, customer INT, amount INT, note VARCHAR(40));
INSERT INTO orders
SELECT n, n * 7919 % 5003, n * 31 % 997, 'order ' || n
FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n
      FROM digits a, digits b, digits c, digits d, digits e) numbers;
CREATE INDEX by_customer ON orders (customer);

SELECT COUNT(*), SUM(a.amount - b.amount)
FROM orders a JOIN orders b ON a.customer = b.customer AND a.id < b.id
WHERE a.note LIKE '%7%';

SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer ORDER BY total DESC, customer LIMIT 3;
