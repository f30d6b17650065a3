package io.fluxstreams.sql.server.internal.config;

import java.util.Map;

/** The limits that an operator can change, each a positive whole number. */
public enum ServerLimit {
    REQUEST_BYTES("flux.sql.request.max.bytes", 4 << 20),
    PERSISTENT_QUERIES("ksql.query.persistent.active.limit", 100),
    STORED_TABLES("flux.sql.stored.tables.max", 32),
    PUSH_QUERIES("max.push.queries", 10_000),
    PULL_QUERIES("ksql.query.pull.max.concurrent.requests", 1_000),
    TOPIC_READERS("flux.sql.topic.readers.max", 64),
    TRANSIENT_APPLICATIONS("flux.sql.transient.applications.max", 8),
    PULL_ROWS("flux.sql.pull.max.rows", 1_000_000),
    PULL_MILLIS("flux.sql.pull.timeout.ms", 300_000),
    SCRIPT_MILLIS("flux.sql.script.timeout.ms", 600_000),
    READY_MILLIS("flux.sql.ready.timeout.ms", 30_000),
    STALL_MILLIS("flux.sql.client.timeout.ms", 60_000),
    FIRST_BACKOFF_MILLIS("ksql.query.retry.backoff.initial.ms", 1_000),
    LONGEST_BACKOFF_MILLIS("ksql.query.retry.backoff.max.ms", 60_000);

    private final String property;
    private final int standard;

    ServerLimit(String property, int standard) {
        this.property = property;
        this.standard = standard;
    }

    public String property() {
        return property;
    }

    int in(Map<String, String> properties) {
        String given = properties.get(property);
        if (given == null) {
            return standard;
        }
        if (!given.matches("0*[1-9][0-9]{0,17}")) {
            throw new IllegalArgumentException(property + " must be a whole number above 0, not '" + given + "'.");
        }
        return (int) Math.min(Long.parseLong(given), Integer.MAX_VALUE / 4);
    }
}
