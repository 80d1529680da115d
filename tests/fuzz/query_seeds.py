"""Writes queries of every shape into the folder named."""

import sys
from pathlib import Path

QUERIES = [
    "x >= -1.5 AND NOT (x = 1e3 OR x IS NOT NULL)",
    "x NOT IN ('O''Neill', DE, \"us\", 01)",
    "x BETWEEN 2026-01-31 AND '2026-02-01 08:00+02'",
    "x:week <> 2026-W05 or x not like '%é_'",
    "x == true",
    '"x" < 08:00',
    "x ILIKE 'a%' OR x !~ '^(a|b)+$' AND x IN (1, column(y), lower('A'))",
    "ts:day AS day, tags['o''s'].a.\"b c\" as t, make_date(2026, 01, 31):week",
    "split_part(a:b, ':', -1) FILTER (WHERE number(1.5) < timestamp(2026-01-31)) AS n",
    "regexp_extract(concat(abc, 1, filename()), 'a(b)', 1),nullif(uuid(x), 0)",
    "x HAVING NOT (count(*) FILTER (WHERE y = 1) >= 2 OR count(DISTINCT ts:day) < 3) AND any(y IS NULL)",
    'coalesce(lower(x), "a,b")',
]
for number, query in enumerate(QUERIES):
    Path(sys.argv[1], f"seed-{number}").write_text(query, encoding="utf-8")
