-- Items are numbered in bytewise order of ID, which is how Spark compares strings, and how ties are settled.
INSERT INTO items
SELECT row_number() OVER (ORDER BY item) - 1, item, count(*)
FROM baskets LATERAL VIEW explode(items) AS item
GROUP BY item
