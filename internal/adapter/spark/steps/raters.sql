INSERT INTO raters
SELECT /*+ REPARTITION({{.Writers}}, number) */ items.number, rated.raters
FROM (
    SELECT item, sort_array(collect_list(number)) AS raters
    FROM baskets LATERAL VIEW explode(items) AS item
    GROUP BY item
) rated
JOIN items USING (item)
