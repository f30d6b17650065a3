package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.rows;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.registry.LocalRegistry;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.kafka.TopicReader;
import io.fluxstreams.testsupport.ReleaseFixtures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Writes the fixture of the release that {@code -Dfixtures} names: a catalog's records, one on each line. */
@EnabledIfSystemProperty(named = ReleaseFixtures.PROPERTY, matches = ".+")
@Tag("slow")
class FixtureWriterTest {
    @Test
    void write(@TempDir Path state) throws IOException {
        List<String> lines = new ArrayList<>();
        try (LocalRegistry registry = LocalRegistry.start();
                TestServer server = TestServer.start(
                        state,
                        Map.of(
                                "ksql.service.id", "fixture",
                                "ksql.output.topic.name.prefix", "fixture-",
                                "ksql.schema.registry.url", registry.url()));
                Brokers brokers = server.brokers()) {
            server.ksql("""
                    SET 'ksql.persistence.default.format.value' = 'JSON';
                    DEFINE least = '100';
                    CREATE TYPE money AS DECIMAL(12, 2);
                    CREATE STREAM orders (id INT KEY, who STRING, price money, tags ARRAY<STRING>, placed BIGINT)
                        WITH (KAFKA_TOPIC = 'fixture-orders', PARTITIONS = 1, TIMESTAMP = 'placed');
                    CREATE TABLE people (name STRING PRIMARY KEY, city STRING)
                        WITH (KAFKA_TOPIC = 'fixture-people', PARTITIONS = 1);
                    CREATE STREAM large WITH (VALUE_FORMAT = 'AVRO') AS SELECT * FROM orders WHERE price > ${least};
                    CREATE STREAM inferred WITH (KAFKA_TOPIC = 'fixture-LARGE', VALUE_FORMAT = 'AVRO');
                    CREATE TABLE hourly AS SELECT who, COUNT(*) AS n FROM orders WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY who;
                    CREATE STREAM located AS SELECT who, city, price FROM orders JOIN people ON who = name;
                    CREATE STREAM paired AS SELECT o.id, l.price FROM orders o
                        JOIN large l WITHIN 1 MINUTE GRACE PERIOD 1 MINUTE ON o.id = l.id;
                    CREATE TABLE cities AS SELECT city, COUNT(*) AS n FROM people GROUP BY city;
                    CREATE INDEX by_size ON cities (n);
                    CREATE TABLE neighbours AS SELECT name, n FROM people p JOIN cities c ON p.city = c.city;
                    SET 'sql.semantics' = 'standard';
                    CREATE VIEW spending AS SELECT who, SUM(price) AS spent FROM orders GROUP BY who;
                    CREATE TABLE best AS SELECT who, spent FROM spending ORDER BY spent DESC LIMIT 3;
                    CREATE TABLE active WITH (EXPIRE_AFTER = '30 DAYS') AS SELECT who, COUNT(*) AS n FROM orders GROUP BY who;
                    UNSET 'sql.semantics';
                    CREATE STREAM passing AS SELECT id, who FROM orders;
                    DROP STREAM passing DELETE TOPIC;
                    PAUSE CTAS_HOURLY;
                    CREATE TABLE totals AS SELECT who, MIN(price) AS price FROM orders GROUP BY who;
                    CREATE OR REPLACE TABLE totals AS SELECT who, MAX(price) AS price FROM orders GROUP BY who;
                    """);
            // These add the entries that no statement writes.
            Answer.eventually(() -> rows(server, "SELECT * FROM totals;"));
            Answer.eventually(() -> rows(server, "SELECT * FROM people;"));
            try (TopicReader reader = new TopicReader(brokers, server.catalogTopic(), TopicReader.Range.PAST)) {
                while (!reader.isDone()) {
                    reader.poll().forEach(record -> lines.add(new String(record.value(), UTF_8)));
                }
            }
        }
        ReleaseFixtures.write("catalog.jsonl", lines);
    }
}
