-- Ratings are whole numbers here, in units of their last decimal place, so every sum is exact.
WITH dishes AS (
    SELECT number, rating, sold,
           CASE WHEN excluded THEN 'excluded' WHEN rating = '0' THEN 'zero_rating' WHEN sold < {{.MinSales}}L THEN 'low_sales' END AS reason
    FROM menus LATERAL VIEW OUTER inline(arrays_zip(ratings, sales)) AS rating, sold
),
counted AS (
    SELECT number, reason,
           CASE WHEN reason IS NULL THEN CAST(concat(rating, 'E{{.Decimals}}') AS decimal(38, 0)) END AS units,
           CASE WHEN reason IS NULL THEN CAST(sold AS decimal(19, 0)) END AS sold
    FROM dishes
),
summed AS (
    SELECT number, count(units) AS dishes, coalesce(sum(sold), 0) AS sales,
           coalesce(sum(units), 0) AS rating_sum, coalesce(sum(units * sold), 0) AS weighted_sum,
           count_if(reason = 'excluded') AS excluded, count_if(reason = 'zero_rating') AS zero_rating, count_if(reason = 'low_sales') AS low_sales
    FROM counted
    GROUP BY number
),
-- A mean is compared by its whole part and 18 places of the rest. Fractions with denominators under 10^9 that
-- differ at all differ there.
means AS (
    SELECT *, (rating_sum - rest) / nullif(dishes, 0) AS whole, (rest * 1000000000000000000BD) div nullif(dishes, 0) AS places
    FROM (SELECT *, rating_sum % nullif(dishes, 0) AS rest FROM summed)
)
INSERT INTO ranks
SELECT number, CASE WHEN dishes > 0 THEN row_number() OVER (ORDER BY whole DESC NULLS LAST, places DESC, sales DESC, number) END,
       dishes, sales, rating_sum, weighted_sum, excluded, zero_rating, low_sales
FROM means
