-- A null token is in no pair. An empty one has no number, and counts only in its neighbors' totals.
-- Each task sums its own pairs first, and the shuffle is by both words, so "the" falls on every task.
WITH ordered AS (
    SELECT earlier, later, count(*) AS n
    FROM (SELECT /*+ REPARTITION({{.Partitions}}, number) */ * FROM runs)
    LATERAL VIEW posexplode(tokens) AS place, later
    LATERAL VIEW explode(slice(tokens, greatest(place - {{.Window}}, 0) + 1, least(place, {{.Window}}))) AS earlier
    WHERE place >= repeated AND earlier IS NOT NULL AND later IS NOT NULL
    GROUP BY earlier, later
),
numbered AS (
    SELECT e.number AS earlier, l.number AS later, n * {{min .Right 1}} AS rightward, n * {{min .Left 1}} AS leftward
    FROM ordered LEFT JOIN words e ON e.word = earlier LEFT JOIN words l ON l.word = later
),
-- outward is how often the neighbor is the word's, and inward how often the word is the neighbor's.
cells AS (
    SELECT number, neighbor, sum(outward) AS outward, sum(inward) AS inward
    FROM numbered
    LATERAL VIEW stack(2, earlier, later, rightward, leftward, later, earlier, leftward, rightward) AS number, neighbor, outward, inward
    WHERE number IS NOT NULL
    GROUP BY number, neighbor
),
summed AS (
    SELECT number, sum(outward) AS total, sum(inward) FILTER (WHERE neighbor IS NOT NULL) AS neighbor_total,
           sort_array(collect_list(struct(neighbor, CASE
               WHEN outward <= 2147483647 THEN int(outward)
               ELSE raise_error('a pair of words occurs over 2147483647 times: use a narrower window or less text')
           END AS n)) FILTER (WHERE neighbor IS NOT NULL AND outward > 0)) AS listed
    FROM cells
    GROUP BY number
),
lists AS (
    SELECT number, coalesce(total, 0) AS total, coalesce(neighbor_total, 0) AS neighbor_total,
           coalesce(listed.neighbor, array()) AS neighbors, coalesce(listed.n, array()) AS counts
    FROM words LEFT JOIN summed USING (number)
)
INSERT INTO pairs
SELECT /*+ REPARTITION({{.Writers}}, number) */ number, total, neighbor_total, size(neighbors), {{template "packed" "neighbors"}}, {{template "packed" "counts"}}
FROM (SELECT *, {{template "width" "neighbors"}}, {{template "width" "counts"}} FROM lists)
