WITH members AS (
    SELECT number AS basket, size(items) AS d, explode(items) AS item FROM baskets
),
-- A key is an item's number above its count of users, so that pairs need no join to be weighed.
keyed AS (
    SELECT basket, d, sort_array(collect_list(shiftleft(bigint(number), 32) + users)) AS keys
    FROM members JOIN items USING (item)
    WHERE users >= {{.Recipe.MinSupport}} AND d > 1
    GROUP BY basket, d
),
-- A heavy user's pairs are cut into tiles, which are dealt out over all tasks.
tiles AS (
    SELECT /*+ REPARTITION({{.Partitions}}, basket, i, j) */ basket, i, j,
           slice(keys, i + 1, {{.Tile}}) AS lows, slice(keys, j + 1, {{.Tile}}) AS highs,
           pow(d, -{{double .Recipe.Parameters.RP3.Gamma}}) * 2147483648D AS share
    FROM keyed
    LATERAL VIEW explode(sequence(0, size(keys) - 1, {{.Tile}})) AS i
    LATERAL VIEW explode(sequence(i, size(keys) - 1, {{.Tile}})) AS j
),
-- Each pair once, shuffled by both of its items, so that a popular one's row falls on every task.
-- Shares are summed in fixed point, where the order of the terms cannot change the result.
halves AS (
    SELECT low, high, count(*) AS shared,
           (sum(bigint(share)) + sum(bigint(share % 1 * 2147483648D)) / 2147483648D) / 2147483648D AS shares
    FROM tiles LATERAL VIEW explode(lows) AS low LATERAL VIEW explode(highs) AS high
    WHERE low < high
    GROUP BY low, high
    HAVING count(*) >= {{.Recipe.MinSupport}}
),
cells AS (
    SELECT int(shiftright(source, 32)) AS number, int(shiftright(target, 32)) AS neighbor, shares,
           shared AS c, source & 4294967295 AS a, target & 4294967295 AS b, {{.Tables.baskets.Rows}}L AS n
    FROM halves LATERAL VIEW stack(2, low, high, high, low) AS source, target
),
weighed AS (
    {{if eq .Recipe.Measure "llr"}}{{template "llr"}}{{else}}SELECT number, neighbor, {{template "weight" .}} AS weight FROM cells{{end}}
),
-- Spark applies this limit in each task before the shuffle, too.
kept AS (
    SELECT number, sort_array(collect_list(struct(place, neighbor, weight))) AS best
    FROM (SELECT *, row_number() OVER (PARTITION BY number ORDER BY weight DESC, neighbor) AS place FROM weighed)
    WHERE place <= {{.Recipe.Keep}}
    GROUP BY number
),
lists AS (
    SELECT number, coalesce(best.neighbor, array()) AS neighbors, coalesce(best.weight, array()) AS weights
    FROM items LEFT JOIN kept USING (number)
),
typed AS (
    SELECT *, CASE WHEN forall(weights, w -> w % 1 = 0 AND w <= 2147483647) THEN CAST(weights AS array<int>) END AS counts FROM lists
)
INSERT INTO neighbors
SELECT /*+ REPARTITION({{.Writers}}, number) */ number, {{template "packed" "neighbors"}}, {{template "packed" "counts"}}, CASE WHEN counts IS NULL THEN weights END
FROM (SELECT *, {{template "width" "neighbors"}}, {{template "width" "counts"}} FROM typed)

{{- /* The same operations in the same order as in package compute, so that the same weights tie. */}}
{{- define "weight"}}
    {{- $measure := .Recipe.Measure}}{{$p := .Recipe.Parameters.RP3}}
    {{- if eq $measure "count"}}double(c)
    {{- else if eq $measure "cosine"}}sqrt(double(c) * c / (double(a) * b))
    {{- else if eq $measure "jaccard"}}double(c) / (a + b - c)
    {{- else if eq $measure "lift"}}double(c) * n / (double(a) * b)
    {{- else if eq $measure "rp3"}}shares * pow(b, -{{double $p.Beta}}) * pow(a, -{{double $p.Alpha}})
    {{- else}}raise_error('this covisit-spark cannot build the measure; upgrade it')
    {{- end}}
{{- end}}
