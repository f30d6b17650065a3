package io.fluxstreams.internal.config.catalog;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** The settings of Kafka Streams that have no effect here. */
final class IgnoredSettings {
    private static final Map<String, String> REASONS = new TreeMap<>();

    static {
        because("serdes are given with each topic and operator", """
                default.key.serde default.value.serde default.list.key.serde.inner default.list.key.serde.type
                default.list.value.serde.inner default.list.value.serde.type windowed.inner.class.serde window.size.ms
                """);
        because("an extractor is given with Topic.withTimestamps", "default.timestamp.extractor");
        because("error.policy decides what becomes of a record that fails", """
                default.deserialization.exception.handler deserialization.exception.handler
                default.production.exception.handler production.exception.handler processing.exception.handler
                processing.exception.handler.global.enabled
                """);
        because("the topology chooses each store, and rocksdb.memory.bytes sizes RocksDB", """
                default.dsl.store dsl.store.suppliers.class dsl.store.format rocksdb.config.setter
                """);
        because("buffer.max.bytes bounds the waiting input", "buffered.records.per.partition input.buffer.max.bytes");
        because("time.idle.after.ms and time.idle.timeout.ms govern quiet inputs", "max.task.idle.ms");
        because("stall.timeout.ms says when a task counts as stuck", "task.timeout.ms");
        because("metrics go to the Micrometer registry", "built.in.metrics.version log.summary.interval.ms");
        because("expired windows are deleted by tombstones", "windowstore.changelog.additional.retention.ms");
        because("tasks are assigned by the built-in assignor, on the classic group protocol", """
                task.assignor.class group.protocol rack.aware.assignment.tags rack.aware.assignment.strategy
                rack.aware.assignment.non_overlap_cost rack.aware.assignment.traffic_cost
                """);
        because("stores and queries always hold committed data alone", """
                enable.transactional.statestores statestore.uncommitted.max.bytes
                default.interactive.query.isolation.level
                """);
        because("it tunes a mechanism that only Kafka Streams has", """
                topology.optimization upgrade.from poll.ms default.client.supplier processor.wrapper.class
                ensure.explicit.internal.resource.naming allow.os.group.write.access state.cleanup.dir.max.age.ms
                topology.description.push.enabled
                """);
    }

    private IgnoredSettings() {}

    /** Why each is ignored, by name. */
    static Map<String, String> reasons() {
        return Collections.unmodifiableMap(REASONS);
    }

    private static void because(String reason, String names) {
        for (String name : names.strip().split("\\s+", -1)) {
            REASONS.put(name, reason);
        }
    }
}
