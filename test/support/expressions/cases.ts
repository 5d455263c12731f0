// Expressions and queries whose results are compared with PostgreSQL's, and the rows that they are evaluated on.

export const TIME_ZONE = "America/New_York";

/** By column: its declaration in a ruleset, its type in PostgreSQL, and its cells. An empty cell is missing. */
export const COLUMNS = {
  id: [{ type: "integer" }, "int", "1|2|3|4|5|6|7|8"],
  grp: [{ type: "text" }, "text", "a|a|b|b|a||b|a"],
  n: [{ type: "integer" }, "int", "3|-7|0|3||12|-1|1"],
  m: [{ type: "integer" }, "int", "2|2|5||4|-3|1|2"],
  amt: [{ type: "decimal", scale: 2 }, "numeric(12,2)", "10.50|0.30|-2.55|1234567.00||0.00|10.5|-0.05"],
  rate: [{ type: "decimal" }, "numeric", "1.250|0.1|-3|100.00|2.5||0.005|7"],
  f: [{ type: "float" }, "float8", "1.5|-0.25|100|0.1||2.75|1e-5|0"],
  ok: [{ type: "boolean" }, "boolean", "true|false||true|true|false|true|false"],
  s: [{ type: "text" }, "text", "École X|a_b|x||straße 12|100% Ünïcode😀| pad\u00a0|tmp_1,b,,c"],
  t: [{ type: "text" }, "text", "e|a\\_b|x%|b||Ü|two\nlines|,"],
  num: [{ type: "text" }, "text", "12|-3|007||45|0|1000|8"],
  dmy: [{ type: "text" }, "text", "31/01/2024|29/02/2024|1/3/2023||15/08/1999|01/12/2030|28/02/2023|30/04/2021"],
  d: [{ type: "date" }, "date", "2024-01-31|2024-02-29|2023-12-31|2024-03-10||2000-01-01|1969-12-28|2024-11-03"],
  e: [{ type: "date" }, "date", "2024-03-01|2023-02-28|2023-12-31||2021-01-03|2024-05-31|2001-03-30|2024-10-31"],
  ts: [
    { type: "timestamp" },
    "timestamptz",
    "2024-01-31T23:30:00Z|2024-03-10T06:59:59.75Z|2024-11-03T05:30:00Z||2024-03-01T02:00:00Z|1969-12-28T00:00:00.5Z|2024-01-31T23:30:00Z|2024-03-09T17:00:00.000001Z",
  ],
  ts2: [
    { type: "timestamp" },
    "timestamptz",
    "2024-02-01T01:30:00Z|2024-03-12T07:00:00Z|2024-11-03T06:30:00Z|2024-01-01T00:00:00Z||2023-05-31T12:00:00Z|2023-12-30T23:45:10Z|2024-03-09T17:00:00.000001Z",
  ],
  tm: [{ type: "time" }, "time", "08:00|23:59:59.5||12:00:00|00:00|9:30 pm|07:59:30|08:00:00"],
  iv: [
    { type: "interval" },
    "interval",
    "1 mon 2 days|24:00:00|-1 days +02:03:00|P1Y2M3DT4H5M6.5S||1 day|90 minutes|-1.5 years",
  ],
  tags: [{ type: "text" }, "text", "ok;new|okay||a;b;a|;|ok|é;ü|new"],
  list: [{ type: "text" }, "text[]", '{a,b}|{}|{"b c",NULL}||{é}|{a,a,c}|{"x\\"y"}|{c,b,a}'],
  meta: [
    { type: "text" },
    "jsonb",
    '{"kind":"a","n":1.50,"tags":["x","y"],"o":{"p":true}}|{"kind":"é\\"","n":-2,"tags":[]}|{"kind":null,"tags":[1,"x",null]}||[1,"kind",{"a":2}]|"kind"|{}|{"a/b":"1, 2:3","o":{"p":false,"q":[10,20]}}',
  ],
};

const splitLines = (text: string) => text.split(/\s*(?:\n| ¦ )\s*/).filter(Boolean);

/** A line has several expressions, separated by `¦`. After `⇒` is the PostgreSQL spelling of a documented exception. */
export const ROW_EXPRESSIONS = splitLines(String.raw`
  n = m ¦ n <> m ¦ n != 3 ¦ n < amt ¦ f >= n ¦ s < t ⇒ s < t COLLATE "C" ¦ d < ts ¦ d = e ¦ ts <= '2024-01-31 18:30' ¦ ts = '2024-02-01 01:30+02'
  n BETWEEN 0 AND m ¦ n NOT BETWEEN -1 AND 3 ¦ n BETWEEN SYMMETRIC m AND 0 ¦ n NOT BETWEEN SYMMETRIC 5 AND m
  n IS DISTINCT FROM m ¦ s IS NOT DISTINCT FROM NULL ¦ n ISNULL ¦ n NOTNULL ¦ ok IS TRUE ¦ ok IS NOT FALSE ¦ (n > m) IS UNKNOWN
  ok = 't' ¦ ok <> 'off' ¦ ok AND n > 0 OR NOT m > 2 ¦ ok > false ¦ n IN (1, 3) ¦ n NOT IN (m, 0) ¦ d IN ('2024-01-31', '2000-01-01')
  (n, m) = (3, 2) ¦ (n, m) <> (3, 2) ¦ (n, m) < (3, 3) ¦ (grp, n, m) >= ('a', 3, 2) ¦ (grp, n) IN (('a', 3), ('b', 0))
  (grp, m) NOT IN (('a', 2), ('b', 5)) ¦ (n, m) IS NULL ¦ (n, m) IS NOT NULL ¦ ROW(n, m) IS DISTINCT FROM ROW(3, NULL)
  num_nonnulls(n, m, s) ¦ num_nulls(n, d, ok) ¦ coalesce(n, m, 0) ¦ nullif(n, 3) ¦ greatest(n, m, amt) ¦ least(d, e) ¦ greatest(iv, INTERVAL '2 days')
  CASE grp WHEN 'a' THEN 1 WHEN 'b' THEN 2.5 END ¦ CASE WHEN n > 0 THEN d ELSE ts END ¦ s COLLATE "C" > 'a'

  n + m * 2 ¦ -n ¦ n % m ¦ mod(amt, 3) ¦ amt * rate ¦ amt / 3 = 0.1 ¦ round(amt / m, 6) ¦ n / 2 ⇒ n / 2.0 ¦ f * 2 - n ¦ n + '5' ¦ 2 ^ m ¦ -2 ^ 2
  abs(amt) ¦ @ n ¦ sign(amt) ¦ ceil(amt) ¦ ceiling(f) ¦ floor(amt) ¦ round(amt) ¦ round(amt, 1) ¦ round(amt, -2) ¦ trunc(amt) ¦ trunc(amt, 1)
  trunc(amt, -3) ¦ trunc(f) ¦ div(amt, 3) ¦ div(n, m) ¦ power(amt, 2) ¦ power(n, 2) ¦ sqrt(abs(f)) ¦ |/ abs(n) ¦ cbrt(n) ¦ exp(m) ¦ ln(abs(amt) + 1)
  log(abs(amt) + 1) ¦ log(2, 8) = 3 ¦ log(10, 1000) = 3 ¦ log10(100) ¦ pi() * f ¦ degrees(f) ¦ radians(n) ¦ sin(f) + cos(f) ¦ atan2(n, m) ¦ tanh(f)
  acos(least(1, abs(f))) ¦ gcd(n, 6) ¦ lcm(n, m) ¦ n & 6 ¦ n | m ¦ n # m ¦ n << 2 ¦ n >> 1 ¦ width_bucket(amt, 0, 20, 4) ¦ width_bucket(n, 10, -5, 3)
  scale(amt) ¦ scale(rate) ¦ min_scale(rate) ¦ trim_scale(amt)::text ¦ 1e3 + 1.5e-2 ¦ sqrt(n) ¦ ln(n) ¦ 10 / n > 1 ⇒ 10.0 / n > 1

  amt::text ¦ rate::text ¦ (amt * 2)::text ¦ (amt * rate)::text ¦ (amt + 0.125)::text ¦ round(rate, 2)::text ¦ coalesce(amt, 0)::text ¦ 1.50::text
  ts::text ¦ d::text ¦ ok::text ¦ f::text ¦ tm::text ¦ iv::text ¦ (d + INTERVAL '1 day')::text ¦ date_trunc('month', d)::text ¦ ts::timestamp::text
  num::integer ¦ num::numeric(6, 2)::text ¦ num::float ¦ CAST(num AS bigint) + 1 ¦ n::boolean ¦ ok::int ¦ f::numeric ¦ round((f / 3)::numeric, 2)
  amt::numeric ¦ n::numeric(2, 1) ¦ s::varchar(3) ¦ ts::date ¦ date(ts) ¦ ts::time ¦ d::timestamp ¦ d::timestamptz ¦ tm::interval ¦ iv::time
  left(ok::text, 1)::boolean ¦ d::text::date ¦ ts::text::timestamptz ¦ iv::text::interval ¦ tm::text::time ¦ amt::double precision ¦ s::integer

  s || t ¦ 'x' || amt || d ¦ concat(s, n, ok, amt) ¦ concat_ws('-', s, n, t) ¦ format('%s: %s%%, %1$s', grp, amt) ¦ length(s) ¦ char_length(t)
  octet_length(s) ¦ bit_length(s) ¦ lower(s) ¦ upper(s) ¦ initcap(s) ¦ trim(s) ¦ btrim(s, 'xa ') ¦ ltrim(s) ¦ rtrim(s, 'c,') ¦ trim(LEADING 't' FROM s)
  trim(BOTH FROM s) ¦ substr(s, -2) ¦ substr(s, 0, 3) ¦ substr(s, n, m) ¦ substring(s FROM 2 FOR 3) ¦ substring(s FOR 2) ¦ substring(s, m)
  left(s, n) ¦ right(s, n) ¦ overlay(s PLACING 'zz' FROM 2 FOR 3) ¦ overlay(s PLACING t FROM 1) ¦ position('a' IN s) ¦ strpos(s, t) ¦ replace(s, t, '.')
  translate(s, 'aéÉß', 'AeE') ¦ reverse(s) ¦ repeat(grp, n) ¦ lpad(s, 5) ¦ lpad(num, 6, '0') ¦ rpad(s, n, t) ¦ lpad(s, 3, '') ¦ split_part(s, ',', 2)
  split_part(s, ',', -1) ¦ split_part(s, '', 1) ¦ split_part(s, t, n) ¦ starts_with(s, 'a') ¦ s ^@ 'É' ¦ ascii(s) ¦ chr(200 + n) ¦ md5(s) ¦ to_hex(abs(n) * 20)
  normalize(s) ¦ s IS NORMALIZED

  s LIKE '%\_%' ¦ s LIKE '%\%%' ¦ s LIKE '\a%' ¦ s NOT LIKE '_' ¦ s LIKE t ¦ s LIKE '%#_%' ESCAPE '#' ¦ t LIKE '%\%' ESCAPE '' ¦ s ILIKE 'éCOLE%'
  s NOT ILIKE 'A!_B' ESCAPE '!' ¦ s ~~ 'x' ¦ s LIKE ANY (ARRAY['a%', '%X']) ¦ s NOT ILIKE ALL (ARRAY['é%', 'X']) ¦ s ~ ANY ('{^a,2$}')
  s SIMILAR TO 'x%' ¦ s NOT SIMILAR TO '(tmp|a)\_%' ¦ s SIMILAR TO '%[0-9]{2,}%' ¦ s SIMILAR TO 'a.b' ¦ t SIMILAR TO 'two_lines' ¦ s SIMILAR TO 'a#_b' ESCAPE '#'
  s ~ '^\w+ ' ¦ s ~ '^[[:alpha:] ]+$' ¦ s ~ '^[[:upper:]]' ¦ s ~ '\W' ¦ s ~ '^[^\W_]+\s' ¦ s ~ '^[\w\s]+$' ¦ s ~* '^école' ¦ s !~ '\d' ¦ s !~* 'X'
  t ~ 'o.l' ¦ t ~ '^lines' ¦ s ~ '\ycole' ¦ s ~ '\mÉcole\M' ¦ regexp_like(t, '^LINES', 'in') ¦ s ~ '\u00c9'
  regexp_replace(s, '\W', '', 'g') ¦ regexp_replace(s, '[a-z]', '#') ⇒ regexp_replace(s, '[a-z]', '#', 'g') ¦ regexp_replace(s, '(A|e)', '<\1\&>', 'i')
  regexp_replace(s, 'É', 'e', 'gi') ¦ substring(s FROM '\d+') ¦ substring(s FROM '_(.)') ¦ substring(s SIMILAR '%#"_b#"%' ESCAPE '#')
  regexp_match(s, '(\w+)_(z)?') ¦ (regexp_match(s, '\d+'))[1] ¦ regexp_count(s, '[aeb]') ¦ regexp_substr(s, '[a-z]+', 1, 2) ¦ regexp_instr(s, '\d')
  regexp_split_to_array(s, '[ ,]+')

  d + 1 ¦ d - n ¦ d - e ¦ d + INTERVAL '1 month' ¦ d - INTERVAL '1 year 1 month 1 day' ¦ d + INTERVAL '36 hours' ¦ d + n * INTERVAL '1 month' ¦ d + iv ¦ d + tm
  ts + INTERVAL '1 day' ¦ ts + INTERVAL '24 hours' ¦ ts - INTERVAL '1' MONTH ¦ ts + iv ¦ ts - iv ¦ ts + '90 min' ¦ ts + n * INTERVAL '1 day' ¦ ts2 - ts ¦ ts - d
  ts + (n || ' days')::interval ¦ (d + INTERVAL '1 month') - d ¦ ts2 - ts < INTERVAL '2 hours' ¦ ts2 - ts BETWEEN '0' AND '3 days' ¦ iv = INTERVAL '1 day'
  iv IN ('30 days 48 hours', '1:30') ¦ iv + iv ¦ iv - INTERVAL '1 week' ¦ -iv ¦ iv * 2.5 ¦ iv / 7 ¦ f * INTERVAL '1 month' ¦ INTERVAL '1.5 months 2.5 days ago'
  INTERVAL 'P1DT2H' ¦ INTERVAL '1-2' ¦ INTERVAL '3 04:05' ¦ tm + INTERVAL '17 hours' ¦ tm - TIME '08:15' ¦ tm BETWEEN '08:00' AND '17:00' ¦ ts::time > tm
  age(e, d) ¦ age(ts, ts2) ¦ age(ts2, ts) ¦ extract(year FROM age(DATE '2025-02-28', d)) ¦ age(e, d) > INTERVAL '1 month'
  justify_hours(iv * 30) ¦ justify_days(ts2 - ts) ¦ justify_interval(iv) ¦ make_interval(days => n, hours => m) ¦ make_interval(1, n, 0, 0, 0, 0, 1.5)
  make_date(2024, m, 30) ¦ make_time(m, 30, 1.5) ¦ make_timestamp(2024, 2, 29, 1, 2, 3) ¦ make_timestamptz(2024, 7, 1, 12, 0, 0, 'Europe/Berlin') ¦ isfinite(d)
  extract(year FROM ts) ¦ extract(quarter FROM d) ¦ extract(month FROM ts) ¦ extract(week FROM d) ¦ extract(day FROM ts) ¦ extract(dow FROM d) ¦ extract(isodow FROM ts)
  extract(doy FROM d) ¦ extract(isoyear FROM e) ¦ extract(decade FROM d) ¦ extract(century FROM d) ¦ extract(hour FROM ts) ¦ date_part('minute', ts)
  extract(second FROM ts) ¦ extract(milliseconds FROM ts) ¦ extract(epoch FROM ts) ¦ extract(epoch FROM d) ¦ extract(epoch FROM ts::timestamp) ¦ extract(timezone_hour FROM ts)
  extract(epoch FROM ts2 - ts) ¦ extract(day FROM ts2 - ts) ¦ extract(epoch FROM iv) ¦ extract(month FROM iv) ¦ extract(hour FROM iv) ¦ extract(second FROM iv)
  extract(hour FROM tm) ¦ extract(epoch FROM tm) ¦ date_trunc('week', d) ¦ date_trunc('quarter', ts) ¦ date_trunc('day', ts) ¦ date_trunc('hour', ts)
  date_trunc('decade', ts) ¦ date_trunc('hour', iv) ¦ date_trunc('day', ts, 'Asia/Tokyo') ¦ date_trunc('month', d) + INTERVAL '1 month - 1 day'
  date_bin('15 minutes', ts, TIMESTAMPTZ '2001-01-01 00:05Z') ¦ ts AT TIME ZONE 'UTC' ¦ (ts AT TIME ZONE 'Asia/Kolkata')::date ¦ extract(hour FROM ts AT TIME ZONE 'Europe/Berlin')
  ts AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo' ¦ ts AT TIME ZONE 'UTC' > ts2 ¦ timezone('UTC', TIMESTAMP '2024-01-01 10:00')
  (d, e) OVERLAPS (DATE '2023-12-31', DATE '2024-02-01') ¦ (ts, ts2) OVERLAPS (ts2, INTERVAL '1 hour') ¦ (d, INTERVAL '2 months') OVERLAPS (e, e)
  to_char(ts, 'YYYY-MM-DD HH24:MI:SS.MS') ¦ to_char(d, 'Dy, DD Mon YY') ¦ to_char(d, 'FMDay FMMonth FMDD') ¦ to_char(d, 'DAY month') ¦ to_char(ts, 'HH12 AM pm')
  to_char(d, 'IYYY-"W"IW-ID Q DDD D WW') ¦ to_char(tm, 'HH24:MI') ¦ to_char(amt, '9,999,990.00') ¦ to_char(amt, 'FM9999999.99') ¦ to_char(n, '000') ¦ to_char(amt, '99.9') ¦ to_char(n, 'FM0000')
  to_date(dmy, 'DD/MM/YYYY') ¦ to_date(dmy, 'MM/DD/YYYY') ¦ to_date(to_char(d, 'YYYYMMDD'), 'YYYYMMDD') ¦ to_date('5 mar 69', 'DD Mon YY')
  to_timestamp(dmy || ' 07:05 pm', 'DD/MM/YYYY HH12:MI AM') ¦ to_timestamp(dmy, 'DD/MM/YYYY HH24:MI:SS') ¦ to_timestamp(amt) ¦ to_number('1,234.50', '9,999.99')

  n = ANY (ARRAY[1, 3]) ¦ n <> ALL ('{0,3}') ¦ n > ALL (ARRAY[0, m]) ¦ 'ok' = ANY (string_to_array(tags, ';')) ¦ grp = ANY (list) ¦ grp <> ALL (list)
  n < ANY (string_to_array(num, ',')::int[]) ¦ string_to_array(s, ',', 'b') ¦ string_to_array(s, NULL) ¦ string_to_array(s, t) ¦ ARRAY[n, m] ¦ ARRAY[s, t]::text
  cardinality(list) ¦ array_length(list, 1) ¦ array_lower(list, 1) ¦ list[1] ¦ list[n] ¦ list[2:3] ¦ list[:m] ¦ (string_to_array(tags, ';'))[2] ¦ array_position(list, 'a')
  array_position(ARRAY['b', 'a'], grp) ¦ array_remove(list, 'a') ¦ array_replace(list, 'a', 'z') ¦ array_append(list, grp) ¦ array_prepend(0, ARRAY[n]) ¦ array_cat(list, ARRAY['q'])
  ARRAY[n] || m ¦ array_to_string(list, '-') ¦ array_to_string(ARRAY[n, m], ',', '?') ¦ list @> ARRAY['a'] ¦ list <@ '{a,b,c}' ¦ string_to_array(tags, ';') && ARRAY['new', 'é']
  ARRAY[n, m] = ARRAY[3, 2] ¦ string_to_array(tags, ';') <> '{ok}' ¦ trim_array(ARRAY[n, m], 1)

  meta ->> 'kind' ¦ meta ->> 'n' ¦ (meta ->> 'n')::numeric > 1 ¦ meta -> 'o' ->> 'p' ¦ meta -> 'tags' ->> 0 ¦ meta -> 'tags' ->> -1 ¦ meta ->> 'tags' ¦ meta ->> 1
  meta ->> 'a/b' ¦ meta -> 'o' ¦ meta #>> '{o,q,1}' ¦ meta #> ARRAY['tags', '0'] ¦ meta -> 'kind' IS NULL ¦ meta ? 'kind' ¦ meta -> 'tags' ? 'x' ¦ meta ?| ARRAY['n', 'o']
  meta ?& ARRAY['kind', 'n'] ¦ jsonb_typeof(meta) ¦ jsonb_typeof(meta -> 'n') ¦ jsonb_array_length(meta -> 'tags') ¦ jsonb_extract_path_text(meta, 'o', 'p')
  meta @> '{"kind": "a", "n": 1.5}' ¦ meta @> '{"tags": ["x"]}' ¦ meta::jsonb -> 'kind' = '"a"' ¦ meta::jsonb <> '{}' ¦ (meta -> 'o' -> 'p')::boolean ¦ meta['o']['p']
`);

export const WINDOW_EXPRESSIONS = splitLines(`
  rank() OVER (ORDER BY n DESC) ¦ dense_rank() OVER (PARTITION BY grp ORDER BY m NULLS FIRST) ¦ row_number() OVER (ORDER BY d DESC, id) ¦ rank() OVER (ORDER BY iv)
  percent_rank() OVER (ORDER BY amt) ¦ cume_dist() OVER (ORDER BY m DESC) ¦ ntile(3) OVER (ORDER BY n, id) ¦ lag(n) OVER (ORDER BY id) ¦ lead(d, 2, e) OVER (ORDER BY id)
  ts - lag(ts) OVER (ORDER BY id) ¦ first_value(m) OVER (ORDER BY m DESC) ¦ last_value(m) OVER (ORDER BY m) ¦ nth_value(id, 2) OVER (PARTITION BY grp ORDER BY id)
  last_value(id) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) ¦ sum(amt) OVER (ORDER BY m) ¦ count(*) OVER (PARTITION BY grp, m)
  round(avg(amt) OVER (ORDER BY id ROWS 2 PRECEDING), 3) ¦ sum(id) OVER (ORDER BY n RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) ¦ sum(id) OVER (ORDER BY amt DESC RANGE 0.5 PRECEDING)
  sum(id) OVER (ORDER BY ts RANGE BETWEEN INTERVAL '24 hours' PRECEDING AND CURRENT ROW) ¦ count(*) OVER (ORDER BY d RANGE BETWEEN '1 month' PRECEDING AND '2 months' FOLLOWING)
  count(*) OVER (ORDER BY d RANGE INTERVAL '31 days' PRECEDING) ¦ sum(id) OVER (ORDER BY m RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
  sum(id) OVER (ORDER BY m GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW) ¦ sum(id) OVER (ORDER BY m ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)
  count(*) FILTER (WHERE ok) OVER (PARTITION BY grp) ¦ string_agg(grp, '') OVER (ORDER BY id) ¦ max(tm) OVER ()
  n IN (SELECT m FROM data WHERE m IS NOT NULL) ¦ amt > (SELECT avg(amt) FROM data) ¦ n >= ALL (SELECT m FROM data WHERE m > 0) ¦ n < ANY (SELECT m FROM data)
  EXISTS (SELECT 1 FROM data other WHERE other.m = data.m AND other.id <> data.id) ¦ (SELECT count(*) FROM data other WHERE other.grp = data.grp)
  (SELECT count(DISTINCT tag) FROM unnest(string_to_array(tags, ';')) tag) ¦ grp IN (VALUES ('a'), ('c'))
`);

/** Each is evaluated over all rows, and for each value of `grp`. */
export const AGGREGATE_EXPRESSIONS = splitLines(`
  count(*) ¦ count(DISTINCT m) ¦ count(DISTINCT (n, m)) ¦ count(DISTINCT iv) ¦ sum(amt) FILTER (WHERE ok) ¦ sum(amt)::text ¦ round(avg(amt), 2) ¦ avg(m) ¦ avg(f)
  sum(iv) ¦ avg(ts2 - ts) ¦ max(iv) ¦ min(ts) ¦ max(s) ⇒ max(s COLLATE "C") ¦ max(d) - min(d) ¦ bool_and(ok) ¦ every(n > -9) ¦ bool_or(NOT ok) ¦ bit_or(m) ¦ bit_and(n)
  stddev(n) ¦ stddev_pop(f) ¦ var_samp(m) ¦ var_pop(n) ¦ corr(n, m) ¦ covar_pop(n, f) ¦ covar_samp(n, m) ¦ regr_slope(n, m) ¦ regr_intercept(n, m) ¦ regr_r2(n, m) ¦ regr_count(n, m)
  percentile_cont(0.5) WITHIN GROUP (ORDER BY amt) ¦ percentile_cont(0.25) WITHIN GROUP (ORDER BY n DESC) ¦ percentile_disc(0.5) WITHIN GROUP (ORDER BY d)
  percentile_disc(0.5) WITHIN GROUP (ORDER BY id DESC) ¦ extract(epoch FROM percentile_cont(0.5) WITHIN GROUP (ORDER BY ts2 - ts)) ¦ mode() WITHIN GROUP (ORDER BY m) ¦ mode() WITHIN GROUP (ORDER BY id DESC)
  string_agg(s, '/' ORDER BY id DESC) ¦ string_agg(DISTINCT grp, ',') ¦ array_agg(n ORDER BY n DESC) ¦ array_agg(DISTINCT m) ¦ (array_agg(id ORDER BY id) FILTER (WHERE ok))[1]
`);

export const QUERIES = splitLines(`
  SELECT id FROM data ORDER BY n DESC, id LIMIT 2
  SELECT id, -n AS n FROM data ORDER BY n, 1 OFFSET 1 FETCH FIRST 2 ROWS ONLY
  SELECT DISTINCT ON (grp) grp, id FROM data ORDER BY grp, amt DESC, id
  SELECT a.id, b.id AS next_id FROM data a, LATERAL (SELECT id FROM data WHERE grp = a.grp AND id > a.id ORDER BY id LIMIT 1) b
  SELECT a.id, b.total FROM data a LEFT JOIN LATERAL (SELECT sum(n) AS total FROM data WHERE m = a.m) b ON true
  SELECT id FROM data WHERE n > ALL (SELECT m FROM data WHERE m IS NOT NULL)
  SELECT id FROM data WHERE (grp, m) IN (SELECT grp, m FROM data GROUP BY grp, m HAVING count(*) > 1)
  SELECT id, label FROM data JOIN (VALUES ('a', 'first'), ('b', 'second')) AS names (grp, label) USING (grp)
  SELECT g FROM generate_series(-2, 12, 2) g WHERE NOT EXISTS (SELECT 1 FROM data WHERE n = g)
  SELECT day::date::text AS day FROM generate_series(DATE '2024-03-08', (SELECT max(d) FROM data WHERE d < '2024-04-01'), INTERVAL '1 day') AS day
  SELECT m::date::text AS month FROM generate_series(DATE '2023-12-01', DATE '2024-03-15', '1 month') m
  SELECT id AS item, tag, position FROM data, unnest(string_to_array(tags, ';')) WITH ORDINALITY AS t (tag, position) WHERE length(tag) > 1
  SELECT id AS item, regexp_split_to_table(s, ' ') AS word FROM data WHERE id = 1
  SELECT id AS item, value FROM data CROSS JOIN jsonb_array_elements_text(meta -> 'tags')
  SELECT id, sum(n) OVER w AS total, rank() OVER (w ORDER BY m) AS place FROM data WINDOW w AS (PARTITION BY grp)
  WITH totals (key, total) AS (SELECT grp, sum(m) FROM data GROUP BY 1) SELECT key, total FROM totals WHERE total = (SELECT max(total) FROM totals)
  SELECT n AS value FROM data UNION SELECT m FROM data UNION SELECT 99 ORDER BY 1 DESC LIMIT 3
  SELECT n AS value FROM data EXCEPT SELECT m FROM data
  SELECT to_char(d, 'YYYY') AS year, count(*) AS total FROM data GROUP BY to_char(d, 'YYYY') HAVING count(*) > 1
`);
