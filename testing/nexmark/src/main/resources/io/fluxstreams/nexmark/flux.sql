-- NEXMark: people open auctions and bid on them. Times are epoch milliseconds, and prices are cents.

SET 'sql.semantics' = 'standard';
CREATE STREAM people (
    id BIGINT, name STRING, email STRING, card STRING, city STRING, state STRING, extra STRING, event_time BIGINT)
WITH (KAFKA_TOPIC = 'people', FORMAT = 'JSON', PARTITIONS = 4, TIMESTAMP = 'event_time');
CREATE STREAM auctions (
    id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT, expires BIGINT,
    seller BIGINT, category BIGINT, extra STRING, event_time BIGINT)
WITH (KAFKA_TOPIC = 'auctions', FORMAT = 'JSON', PARTITIONS = 4, TIMESTAMP = 'event_time');
CREATE STREAM bids (
    auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING, event_time BIGINT)
WITH (KAFKA_TOPIC = 'bids', FORMAT = 'JSON', PARTITIONS = 4, TIMESTAMP = 'event_time');
CREATE TABLE labels (id BIGINT PRIMARY KEY, label STRING) WITH (KAFKA_TOPIC = 'labels', FORMAT = 'JSON', PARTITIONS = 4);

-- q0: Every bid as it is.
CREATE STREAM q0 AS
SELECT auction, bidder, price, event_time, extra FROM bids;

-- q1: Each bid's price in euros.
CREATE STREAM q1 AS
SELECT auction, bidder, 0.908 * price AS euros, event_time, extra FROM bids;

-- q2: The bids on some auctions.
CREATE STREAM q2 AS
SELECT auction, price FROM bids WHERE auction % 123 = 0;

-- q3: Who sells in category 10 in three states.
CREATE STREAM q3 AS
SELECT p.name AS name, p.city AS city, p.state AS state, a.id AS auction
FROM auctions a JOIN people p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');

-- q4: The average winning price in each category.
CREATE TABLE q4 AS
SELECT category, AVG(CAST(highest AS DOUBLE)) AS average FROM (
    SELECT a.id AS id, a.category AS category, MAX(b.price) AS highest
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires
    GROUP BY a.id, a.category) w
GROUP BY category;

-- q5: The auctions with the most bids in the last 10 seconds, every 2 seconds.
CREATE TABLE q5 AS
SELECT auction, start_time, bid_count FROM (
    SELECT auction, start_time, bid_count, RANK() OVER (PARTITION BY start_time ORDER BY bid_count DESC) AS place FROM (
        SELECT auction, WINDOWSTART AS start_time, COUNT(*) AS bid_count
        FROM bids WINDOW HOPPING (SIZE 10 SECONDS, ADVANCE BY 2 SECONDS, GRACE PERIOD 4 SECONDS)
        GROUP BY auction EMIT FINAL) c) r
WHERE place <= 1;

-- q6: Each seller's average winning price in their last 10 auctions.
CREATE TABLE q6 AS
WITH winners AS (
    SELECT a.id AS id, a.seller AS seller, a.expires AS expires, MAX(b.price) AS highest
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires
    GROUP BY a.id, a.seller, a.expires)
SELECT seller, AVG(CAST(highest AS DOUBLE)) AS average FROM (
    SELECT seller, highest, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) AS place FROM winners) w
WHERE place <= 10 GROUP BY seller;

-- q7: The highest bids of each 10 seconds.
CREATE TABLE q7 AS
SELECT auction, price, bidder, event_time, extra FROM (
    SELECT *, RANK() OVER (PARTITION BY event_time / 10000 ORDER BY price DESC) AS place FROM bids) b
WHERE place <= 1;

-- q8: The people who opened an auction in the 10 seconds in which they registered.
CREATE TABLE q8 AS
SELECT p.id AS id, p.name AS name, p.start_time AS start_time
FROM (SELECT id, name, WINDOWSTART AS start_time FROM people WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 4 SECONDS)
    GROUP BY id, name EMIT FINAL) p
JOIN (SELECT seller, WINDOWSTART AS start_time FROM auctions WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 4 SECONDS)
    GROUP BY seller EMIT FINAL) a
ON p.id = a.seller AND p.start_time = a.start_time;

-- q9: Each auction with its winning bid.
CREATE TABLE q9 AS
SELECT id, item, description, initial_bid, reserve, event_time, expires, seller, category, extra,
    bidder, price, bid_time, bid_extra
FROM (
    SELECT a.id AS id, a.item AS item, a.description AS description, a.initial_bid AS initial_bid, a.reserve AS reserve,
        a.event_time AS event_time, a.expires AS expires, a.seller AS seller, a.category AS category, a.extra AS extra,
        b.bidder AS bidder, b.price AS price, b.event_time AS bid_time, b.extra AS bid_extra,
        ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.event_time) AS place
    FROM auctions a JOIN bids b ON a.id = b.auction WHERE b.event_time BETWEEN a.event_time AND a.expires) w
WHERE place <= 1;

-- q10: Every bid with its day and minute, to be archived.
CREATE STREAM q10 AS
SELECT auction, bidder, price, event_time, extra,
    FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd') AS bid_day,
    FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'HH:mm') AS bid_minute
FROM bids;

-- q11: The bids in each session of a bidder.
CREATE TABLE q11 AS
SELECT bidder, COUNT(*) AS bid_count, WINDOWSTART AS start_time, WINDOWEND AS last_time
FROM bids WINDOW SESSION (10 SECONDS, GRACE PERIOD 4 SECONDS) GROUP BY bidder EMIT FINAL;

-- q12: Each bidder's bids in each 10 seconds of the wall clock.
CREATE TABLE q12 AS
SELECT bidder, COUNT(*) AS bid_count, WINDOWSTART AS start_time
FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) ON PROCESSING TIME GROUP BY bidder;

-- q13: Each bid with its label from a side table.
CREATE STREAM q13 AS
SELECT b.auction AS auction, b.bidder AS bidder, b.price AS price, b.event_time AS event_time, l.label AS label
FROM bids b JOIN labels l ON b.auction % 10000 = l.id;

-- q14: Calculations and a filter.
CREATE STREAM q14 AS
SELECT auction, bidder, 0.908 * price AS euros,
    CASE WHEN event_time / 3600000 % 24 BETWEEN 8 AND 18 THEN 'day'
        WHEN event_time / 3600000 % 24 <= 6 OR event_time / 3600000 % 24 >= 20 THEN 'night'
        ELSE 'other' END AS time_of_day,
    event_time, extra, LEN(extra) - LEN(REPLACE(extra, 'c', '')) AS c_count
FROM bids WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;

-- q15: Bids, bidders and auctions for each day and range of prices.
CREATE TABLE q15 AS
SELECT FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd') AS bid_day,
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
FROM bids GROUP BY FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd');

-- q16: The same for each channel.
CREATE TABLE q16 AS
SELECT channel, FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd') AS bid_day,
    MAX(FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'HH:mm')) AS last_minute,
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
FROM bids GROUP BY channel, FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd');

-- q17: The bids on each auction on each day.
CREATE TABLE q17 AS
SELECT auction, FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd') AS bid_day,
    COUNT(*) AS total_bids,
    COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
    COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
    COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
    MIN(price) AS min_price, MAX(price) AS max_price, AVG(CAST(price AS DOUBLE)) AS average, SUM(price) AS sum_price
FROM bids GROUP BY auction, FORMAT_TIMESTAMP(FROM_UNIXTIME(event_time), 'yyyy-MM-dd');

-- q18: Each bidder's last bid on each auction.
CREATE TABLE q18 AS
SELECT auction, bidder, price, channel, url, event_time, extra FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY event_time DESC) AS place FROM bids) b
WHERE place <= 1;

-- q19: The ten highest bids on each auction.
CREATE TABLE q19 AS
SELECT auction, place, bidder, price, channel, url, event_time, extra FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, event_time) AS place FROM bids) b
WHERE place <= 10;

-- q20: Each bid in category 10 with its auction.
CREATE STREAM q20 AS
SELECT b.auction AS auction, bidder, price, channel, url, b.event_time AS event_time, b.extra AS extra,
    item, description, initial_bid, reserve, a.event_time AS auction_time, expires, seller, category,
    a.extra AS auction_extra
FROM bids b JOIN auctions a ON b.auction = a.id WHERE a.category = 10;

-- q21: Each bid with the id of its channel.
CREATE STREAM q21 AS
SELECT auction, bidder, price, channel,
    CASE LCASE(channel) WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
        ELSE REGEXP_EXTRACT('(&|^)channel_id=([^&]*)', url, 2) END AS channel_id
FROM bids
WHERE REGEXP_EXTRACT('(&|^)channel_id=([^&]*)', url, 2) IS NOT NULL
    OR LCASE(channel) IN ('apple', 'google', 'facebook', 'baidu');

-- q22: Each bid with the directories of its URL.
CREATE STREAM q22 AS
SELECT auction, bidder, price, channel,
    SPLIT(url, '/')[4] AS dir1, SPLIT(url, '/')[5] AS dir2, SPLIT(url, '/')[6] AS dir3
FROM bids;
