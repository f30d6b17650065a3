CREATE STREAM orders (customer STRING, cents BIGINT)
    WITH (KAFKA_TOPIC = 'orders', VALUE_FORMAT = 'JSON', PARTITIONS = 2);

CREATE TABLE totals AS
    SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer;

INSERT INTO orders VALUES ('ada', 100), ('bob', 70), ('ada', 250);
