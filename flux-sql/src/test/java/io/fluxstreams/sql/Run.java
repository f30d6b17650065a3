package io.fluxstreams.sql;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.type.Row;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;

/** A script on the test driver, with records as JSON text in which single quotes stand for double ones. */
final class Run implements AutoCloseable {
    final Sql sql;
    final TestDriver driver;

    Run(String script) {
        this(json().execute(script), 1);
    }

    Run(Sql sql, int partitions) {
        this(sql, TestDriver.builder(sql.topology()).partitions(partitions));
    }

    Run(Sql sql, TestDriver.Builder driver) {
        this.sql = sql;
        this.driver = driver.create();
    }

    static Sql json() {
        return Sql.create().execute("""
                SET 'ksql.persistence.default.format.key' = 'JSON';
                SET 'ksql.persistence.default.format.value' = 'JSON';
                """);
    }

    static Topic<String, String> text(String topic) {
        return Topic.of(topic, Serdes.String(), Serdes.String());
    }

    Run send(String topic, String key, String value) {
        return send(topic, key, value, 0);
    }

    Run send(String topic, String key, String value, long timestamp) {
        driver.input(text(topic))
                .send(
                        key == null ? null : key.replace('\'', '"'),
                        value == null ? null : value.replace('\'', '"'),
                        timestamp);
        return this;
    }

    /** Each record as key=value, without quotes. */
    List<String> out(String topic) {
        return driver.records(text(topic)).stream()
                .map(record -> (record.key() + "=" + record.value()).replace("\"", ""))
                .toList();
    }

    List<String> windows(String name) {
        return driver.records(sql.windowedTopic(name, String.class, Long.class)).stream()
                .map(record -> record.key().key() + "@" + record.key().window().start() + "-"
                        + record.key().window().end() + "=" + record.value())
                .toList();
    }

    List<String> pull(String query, Object... parameters) {
        return sql.query(driver.app(), Row.class, query, parameters)
                .toStream()
                .map(Row::toString)
                .toList();
    }

    @Override
    public void close() {
        driver.close();
    }
}
