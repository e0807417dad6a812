INSERT INTO words
SELECT row_number() OVER (ORDER BY word) - 1, word, count(*)
FROM runs LATERAL VIEW explode(slice(tokens, repeated + 1, size(tokens))) AS word
WHERE word <> ''
GROUP BY word
