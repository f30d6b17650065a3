package io.fluxstreams.internal.config.catalog;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** The settings of Kafka Streams that have no effect here. */
final class IgnoredSettings {
    private static final Map<String, String> REASONS = new TreeMap<>();

    static {
        ignore("serdes are given with each topic and operator", """
                default.key.serde default.value.serde default.list.key.serde.inner default.list.key.serde.type
                default.list.value.serde.inner default.list.value.serde.type windowed.inner.class.serde window.size.ms
                """);
        ignore("an extractor is given with Topic.withTimestamps", "default.timestamp.extractor");
        ignore("error.policy decides what becomes of a record that fails", """
                default.deserialization.exception.handler deserialization.exception.handler
                default.production.exception.handler production.exception.handler processing.exception.handler
                processing.exception.handler.global.enabled
                """);
        ignore(
                "the topology chooses each store, rocksdb.memory.bytes sizes RocksDB, and rocksdb.options tunes it",
                """
                default.dsl.store dsl.store.suppliers.class dsl.store.format rocksdb.config.setter
                """);
        ignore("buffer.max.bytes bounds the waiting input", "buffered.records.per.partition input.buffer.max.bytes");
        ignore("time.idle.after.ms and time.idle.timeout.ms govern quiet inputs", "max.task.idle.ms");
        ignore("stall.timeout.ms says when a task counts as stuck", "task.timeout.ms");
        ignore("metrics go to the Micrometer registry", "built.in.metrics.version log.summary.interval.ms");
        ignore("expired windows are deleted by tombstones", "windowstore.changelog.additional.retention.ms");
        ignore("tasks are assigned by the built-in assignor, on the classic group protocol", """
                task.assignor.class group.protocol rack.aware.assignment.tags rack.aware.assignment.strategy
                rack.aware.assignment.non_overlap_cost rack.aware.assignment.traffic_cost
                """);
        ignore("stores and queries always hold committed data alone", """
                enable.transactional.statestores statestore.uncommitted.max.bytes
                default.interactive.query.isolation.level
                """);
        ignore("it tunes a mechanism that only Kafka Streams has", """
                topology.optimization upgrade.from poll.ms default.client.supplier processor.wrapper.class
                ensure.explicit.internal.resource.naming allow.os.group.write.access state.cleanup.dir.max.age.ms
                topology.description.push.enabled
                """);
    }

    private IgnoredSettings() {}

    /** The reason for ignoring each setting, by its name. */
    static Map<String, String> reasons() {
        return Collections.unmodifiableMap(REASONS);
    }

    private static void ignore(String reason, String names) {
        for (String name : names.strip().split("\\s+", -1)) {
            REASONS.put(name, reason);
        }
    }
}
