-- The queries of flux.sql for Flink. A result that has a key is written as upserts.

CREATE TABLE people (
    id BIGINT, name STRING, email STRING, card STRING, city STRING, state STRING, extra STRING, event_time BIGINT,
    ts AS TO_TIMESTAMP_LTZ(event_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('connector' = 'kafka', 'topic' = 'people', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', ${consumer});
CREATE TABLE auctions (
    id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT, expires BIGINT,
    seller BIGINT, category BIGINT, extra STRING, event_time BIGINT,
    ts AS TO_TIMESTAMP_LTZ(event_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('connector' = 'kafka', 'topic' = 'auctions', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', ${consumer});
CREATE TABLE bids (
    auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING, event_time BIGINT,
    ts AS TO_TIMESTAMP_LTZ(event_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('connector' = 'kafka', 'topic' = 'bids', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', ${consumer});
CREATE TABLE label_changes (
    id BIGINT, label STRING, event_time BIGINT,
    ts AS TO_TIMESTAMP_LTZ(event_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('connector' = 'kafka', 'topic' = 'labels', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', ${consumer});
CREATE VIEW labels AS SELECT id, label, ts FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS place FROM label_changes) WHERE place = 1;

-- q0
SELECT auction, bidder, price, event_time, extra FROM bids;

-- q1
SELECT auction, bidder, 0.908 * price AS euros, event_time, extra FROM bids;

-- q2
SELECT auction, price FROM bids WHERE auction % 123 = 0;

-- q3
SELECT p.name AS name, p.city AS city, p.state AS state, a.id AS auction
FROM auctions a JOIN people p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');

-- q4
-- Key: category
SELECT category, AVG(CAST(highest AS DOUBLE)) AS average FROM (
    SELECT a.id AS id, a.category AS category, MAX(b.price) AS highest
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires
    GROUP BY a.id, a.category) w
GROUP BY category;

-- q5
WITH counts AS (
    SELECT auction, COUNT(*) AS bid_count, window_start, window_end
    FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
    GROUP BY auction, window_start, window_end)
SELECT c.auction, c.window_start AS start_time, c.bid_count
FROM counts c JOIN (SELECT MAX(bid_count) AS most, window_start, window_end FROM counts GROUP BY window_start, window_end) m
    ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bid_count >= m.most;

-- q6
-- Key: seller
WITH winners AS (
    SELECT a.id AS id, a.seller AS seller, a.expires AS expires, MAX(b.price) AS highest
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires
    GROUP BY a.id, a.seller, a.expires)
SELECT seller, AVG(CAST(highest AS DOUBLE)) AS average FROM (
    SELECT seller, highest, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) AS place FROM winners) w
WHERE place <= 10 GROUP BY seller;

-- q7
SELECT b.auction, b.price, b.bidder, b.event_time, b.extra
FROM bids b JOIN (
    SELECT MAX(price) AS highest, window_time
    FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, window_time) m
    ON b.price = m.highest AND b.ts BETWEEN m.window_time - INTERVAL '9.999' SECOND AND m.window_time;

-- q8
SELECT p.id, p.name, p.window_start AS start_time
FROM (SELECT id, name, window_start, window_end FROM TABLE(TUMBLE(TABLE people, DESCRIPTOR(ts), INTERVAL '10' SECOND))
    GROUP BY id, name, window_start, window_end) p
JOIN (SELECT seller, window_start, window_end FROM TABLE(TUMBLE(TABLE auctions, DESCRIPTOR(ts), INTERVAL '10' SECOND))
    GROUP BY seller, window_start, window_end) a
ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end;

-- q9
-- Key: id
SELECT id, item, description, initial_bid, reserve, event_time, expires, seller, category, extra,
    bidder, price, bid_time, bid_extra
FROM (
    SELECT a.id AS id, a.item AS item, a.description AS description, a.initial_bid AS initial_bid, a.reserve AS reserve,
        a.event_time AS event_time, a.expires AS expires, a.seller AS seller, a.category AS category, a.extra AS extra,
        b.bidder AS bidder, b.price AS price, b.event_time AS bid_time, b.extra AS bid_extra,
        ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.event_time) AS place
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires) w
WHERE place <= 1;

-- q10
SELECT auction, bidder, price, event_time, extra,
    DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
    DATE_FORMAT(ts, 'HH:mm') AS bid_minute
FROM bids;

-- q11
SELECT bidder, COUNT(*) AS bid_count, SESSION_START(ts, INTERVAL '10' SECOND) AS start_time, MAX(event_time) AS last_time
FROM bids GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);

-- q12
CREATE VIEW arrivals AS SELECT *, PROCTIME() AS arrival FROM bids;
SELECT bidder, COUNT(*) AS bid_count, window_start AS start_time
FROM TABLE(TUMBLE(TABLE arrivals, DESCRIPTOR(arrival), INTERVAL '10' SECOND)) GROUP BY bidder, window_start, window_end;

-- q13
SELECT b.auction AS auction, b.bidder AS bidder, b.price AS price, b.event_time AS event_time, l.label AS label
FROM bids b JOIN labels FOR SYSTEM_TIME AS OF b.ts AS l ON b.auction % 10000 = l.id;

-- q14
SELECT auction, bidder, 0.908 * price AS euros,
    CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day'
        WHEN HOUR(ts) <= 6 OR HOUR(ts) >= 20 THEN 'night'
        ELSE 'other' END AS time_of_day,
    event_time, extra, CHAR_LENGTH(extra) - CHAR_LENGTH(REPLACE(extra, 'c', '')) AS c_count
FROM bids WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;

-- q15
-- Key: bid_day
SELECT DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
    COUNT(*) AS total_bids,
    COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
    COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
    COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
    COUNT(DISTINCT bidder) AS total_bidders,
    COUNT(DISTINCT bidder) FILTER (WHERE price < 10000) AS low_bidders,
    COUNT(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bidders,
    COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS high_bidders,
    COUNT(DISTINCT auction) AS total_auctions,
    COUNT(DISTINCT auction) FILTER (WHERE price < 10000) AS low_auctions,
    COUNT(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_auctions,
    COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS high_auctions
FROM bids GROUP BY DATE_FORMAT(ts, 'yyyy-MM-dd');

-- q16
-- Key: channel, bid_day
SELECT channel, DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
    MAX(DATE_FORMAT(ts, 'HH:mm')) AS last_minute,
    COUNT(*) AS total_bids,
    COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
    COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
    COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
    COUNT(DISTINCT bidder) AS total_bidders,
    COUNT(DISTINCT bidder) FILTER (WHERE price < 10000) AS low_bidders,
    COUNT(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bidders,
    COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS high_bidders,
    COUNT(DISTINCT auction) AS total_auctions,
    COUNT(DISTINCT auction) FILTER (WHERE price < 10000) AS low_auctions,
    COUNT(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_auctions,
    COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS high_auctions
FROM bids GROUP BY channel, DATE_FORMAT(ts, 'yyyy-MM-dd');

-- q17
-- Key: auction, bid_day
SELECT auction, DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
    COUNT(*) AS total_bids,
    COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
    COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
    COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
    MIN(price) AS min_price, MAX(price) AS max_price, AVG(CAST(price AS DOUBLE)) AS average, SUM(price) AS sum_price
FROM bids GROUP BY auction, DATE_FORMAT(ts, 'yyyy-MM-dd');

-- q18
-- Key: bidder, auction
SELECT auction, bidder, price, channel, url, event_time, extra FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS place FROM bids) b
WHERE place <= 1;

-- q19
-- Key: auction, place
SELECT auction, place, bidder, price, channel, url, event_time, extra FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, event_time) AS place FROM bids) b
WHERE place <= 10;

-- q20
SELECT b.auction AS auction, bidder, price, channel, url, b.event_time AS event_time, b.extra AS extra,
    item, description, initial_bid, reserve, a.event_time AS auction_time, expires, seller, category,
    a.extra AS auction_extra
FROM bids b JOIN auctions a ON b.auction = a.id WHERE a.category = 10;

-- q21
SELECT auction, bidder, price, channel,
    CASE LOWER(channel) WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
        ELSE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) END AS channel_id
FROM bids
WHERE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) IS NOT NULL
    OR LOWER(channel) IN ('apple', 'google', 'facebook', 'baidu');

-- q22
SELECT auction, bidder, price, channel,
    SPLIT_INDEX(url, '/', 3) AS dir1, SPLIT_INDEX(url, '/', 4) AS dir2, SPLIT_INDEX(url, '/', 5) AS dir3
FROM bids;
