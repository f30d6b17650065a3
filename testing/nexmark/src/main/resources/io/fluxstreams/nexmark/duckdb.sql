-- What each query of flux.sql must give, as a batch.

CREATE TABLE people (
    id BIGINT, name TEXT, email TEXT, card TEXT, city TEXT, state TEXT, extra TEXT, event_time BIGINT);
CREATE TABLE auctions (
    id BIGINT, item TEXT, description TEXT, initial_bid BIGINT, reserve BIGINT, expires BIGINT,
    seller BIGINT, category BIGINT, extra TEXT, event_time BIGINT);
CREATE TABLE bids (
    auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, extra TEXT, event_time BIGINT);
CREATE TABLE labels (
    id BIGINT, label TEXT, event_time BIGINT);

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
SELECT category, AVG(CAST(highest AS DOUBLE)) AS average FROM (
    SELECT a.id AS id, a.category AS category, MAX(b.price) AS highest
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires
    GROUP BY a.id, a.category) w
GROUP BY category;

-- q5
SELECT auction, event_time // 2000 * 2000 - 2000 * hop AS start_time, COUNT(*) AS bid_count
FROM bids, range(5) hops(hop) GROUP BY auction, start_time
QUALIFY bid_count = MAX(bid_count) OVER (PARTITION BY start_time);

-- q6
WITH winners AS (
    SELECT a.id AS id, a.seller AS seller, a.expires AS expires, MAX(b.price) AS highest
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires
    GROUP BY a.id, a.seller, a.expires)
SELECT seller, AVG(CAST(highest AS DOUBLE)) AS average FROM (
    SELECT seller, highest, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) AS place FROM winners) w
WHERE place <= 10 GROUP BY seller;

-- q7
SELECT auction, price, bidder, event_time, extra FROM bids
QUALIFY price = MAX(price) OVER (PARTITION BY event_time // 10000);

-- q8
SELECT DISTINCT p.id, p.name, p.event_time // 10000 * 10000 AS start_time
FROM people p JOIN auctions a ON p.id = a.seller AND p.event_time // 10000 = a.event_time // 10000;

-- q9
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
    strftime(epoch_ms(event_time), '%Y-%m-%d') AS bid_day,
    strftime(epoch_ms(event_time), '%H:%M') AS bid_minute
FROM bids;

-- q11
WITH marked AS (
    SELECT bidder, event_time,
        event_time - LAG(event_time, 1, 0) OVER (PARTITION BY bidder ORDER BY event_time) > 10000 AS opens
    FROM bids),
numbered AS (SELECT *, SUM(opens::INT) OVER (PARTITION BY bidder ORDER BY event_time) AS session FROM marked)
SELECT bidder, COUNT(*) AS bid_count, MIN(event_time) AS start_time, MAX(event_time) AS last_time
FROM numbered GROUP BY bidder, session;

-- q12
SELECT bidder, COUNT(*) AS bid_count FROM bids GROUP BY bidder;

-- q13
SELECT b.auction AS auction, b.bidder AS bidder, b.price AS price, b.event_time AS event_time, l.label AS label
FROM bids b JOIN labels l ON b.auction % 10000 = l.id;

-- q14
SELECT auction, bidder, 0.908 * price AS euros,
    CASE WHEN hour(epoch_ms(event_time)) BETWEEN 8 AND 18 THEN 'day'
        WHEN hour(epoch_ms(event_time)) <= 6 OR hour(epoch_ms(event_time)) >= 20 THEN 'night'
        ELSE 'other' END AS time_of_day,
    event_time, extra, length(extra) - length(REPLACE(extra, 'c', '')) AS c_count
FROM bids WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;

-- q15
SELECT strftime(epoch_ms(event_time), '%Y-%m-%d') AS bid_day,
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
FROM bids GROUP BY strftime(epoch_ms(event_time), '%Y-%m-%d');

-- q16
SELECT channel, strftime(epoch_ms(event_time), '%Y-%m-%d') AS bid_day,
    MAX(strftime(epoch_ms(event_time), '%H:%M')) AS last_minute,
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
FROM bids GROUP BY channel, strftime(epoch_ms(event_time), '%Y-%m-%d');

-- q17
SELECT auction, strftime(epoch_ms(event_time), '%Y-%m-%d') AS bid_day,
    COUNT(*) AS total_bids,
    COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
    COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
    COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
    MIN(price) AS min_price, MAX(price) AS max_price, AVG(CAST(price AS DOUBLE)) AS average, SUM(price) AS sum_price
FROM bids GROUP BY auction, strftime(epoch_ms(event_time), '%Y-%m-%d');

-- q18
SELECT auction, bidder, price, channel, url, event_time, extra FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY event_time DESC) AS place FROM bids) b
WHERE place <= 1;

-- q19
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
        ELSE NULLIF(regexp_extract(url, '(&|^)channel_id=([^&]*)', 2), '') END AS channel_id
FROM bids
WHERE NULLIF(regexp_extract(url, '(&|^)channel_id=([^&]*)', 2), '') IS NOT NULL
    OR LOWER(channel) IN ('apple', 'google', 'facebook', 'baidu');

-- q22
SELECT auction, bidder, price, channel,
    split_part(url, '/', 4) AS dir1, split_part(url, '/', 5) AS dir2, split_part(url, '/', 6) AS dir3
FROM bids;
