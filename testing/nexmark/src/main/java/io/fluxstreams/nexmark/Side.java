package io.fluxstreams.nexmark;

import io.fluxstreams.process.Jvm;
import io.fluxstreams.samples.host.PeerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** An engine in the race, with all that it is tuned by. */
enum Side {
    FLUX {
        @Override
        Jvm launch(List<String> flags, Consumer<String> out) {
            return Jvm.start(flags, FluxSide.class, List.of(), out, System.err::println);
        }

        @Override
        List<String> arguments(Query query, Place place) {
            Map<String, String> settings = new HashMap<>(PeerSettings.CLIENTS);
            settings.put("application.id", place.id);
            settings.put("bootstrap.servers", place.brokers);
            settings.put("state.dir", place.dir.resolve("state").toString());
            settings.put("processing.guarantee", "exactly_once_v2");
            settings.put("commit.interval.ms", String.valueOf(COMMIT_MILLIS));
            settings.put("rocksdb.memory.bytes", String.valueOf(ROCKSDB_BYTES));
            settings.putAll(place.settings);
            return listed(query.name(), settings);
        }

        @Override
        Consumer<ConsumerRecord<byte[], byte[]>> reader(Query query, String id, Result result) {
            FluxQuery flux = new FluxQuery(query, id + "-");
            return record -> flux.read(record.key(), record.value(), result);
        }
    },

    FLINK {
        @Override
        Jvm launch(List<String> flags, Consumer<String> out) {
            return Jvm.start(flags, flinkJar(), List.of(), out, System.err::println);
        }

        @Override
        List<String> arguments(Query query, Place place) throws IOException {
            Map<String, String> settings = new HashMap<>(PeerSettings.CLIENTS);
            settings.put("consumer.group.id", place.id);
            settings.put("consumer.bootstrap.servers", place.brokers);
            settings.put("producer.bootstrap.servers", place.brokers);
            settings.put("producer.transaction.timeout.ms", "600000");
            settings.put("output", output(query, place.id));
            settings.put(
                    "parallelism.default", String.valueOf(Runtime.getRuntime().availableProcessors()));
            settings.put("execution.checkpointing.mode", "EXACTLY_ONCE");
            settings.put("execution.checkpointing.interval", COMMIT_MILLIS + " ms");
            settings.put("execution.checkpointing.incremental", "true");
            settings.put(
                    "execution.checkpointing.dir", place.checkpoints().toUri().toString());
            settings.put("state.backend.type", "rocksdb");
            settings.put("taskmanager.memory.managed.size", String.valueOf(ROCKSDB_BYTES));
            settings.put("pipeline.object-reuse", "true");
            settings.put("table.exec.mini-batch.enabled", "true");
            settings.put("table.exec.mini-batch.allow-latency", "2 s");
            settings.put("table.exec.mini-batch.size", "50000");
            settings.put("table.optimizer.agg-phase-strategy", "TWO_PHASE");
            settings.put("table.optimizer.distinct-agg.split.enabled", "true");
            settings.put("table.exec.sink.upsert-materialize", "NONE");
            settings.put("table.local-time-zone", "UTC");
            settings.put("restart-strategy.type", "none");
            settings.put("rest.bind-address", "127.0.0.1");
            settings.put("jobmanager.bind-host", "127.0.0.1");
            settings.put("taskmanager.bind-host", "127.0.0.1");
            settings.putAll(place.settings);
            Path script =
                    Files.writeString(place.dir.resolve("query.sql"), Query.sources("flink") + query.text("flink"));
            return listed(script.toString(), settings);
        }

        @Override
        Consumer<ConsumerRecord<byte[], byte[]>> reader(Query query, String id, Result result) {
            ObjectReader json = JsonMapper.shared()
                    .readerFor(new TypeReference<Map<String, @Nullable Object>>() {})
                    .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
            return record -> {
                if (record.key() == null) {
                    result.append(json.readValue(record.value()));
                } else if (record.value() == null) {
                    result.set(record.key(), null);
                } else {
                    Map<String, @Nullable Object> row = json.readValue(record.value());
                    row.putAll(json.readValue(record.key()));
                    result.set(record.key(), row);
                }
            };
        }
    };

    static final int COMMIT_MILLIS = 1_000;

    private static final long ROCKSDB_BYTES = 512L << 20;

    /**
     * Where and how one run takes place.
     *
     * @param id its consumer group, and with a dash the start of its topics' names
     * @param settings replace the usual ones
     */
    record Place(String id, String brokers, Path dir, Map<String, String> settings) {
        Path checkpoints() {
            return dir.resolve("checkpoints");
        }
    }

    abstract Jvm launch(List<String> flags, Consumer<String> out);

    /** What its {@link Engine} is sent to start a query. */
    abstract List<String> arguments(Query query, Place place) throws IOException;

    /** Applies the records of a run's output to a result. */
    abstract Consumer<ConsumerRecord<byte[], byte[]>> reader(Query query, String id, Result result);

    static String output(Query query, String id) {
        return id + "-" + query.name().toUpperCase(Locale.ROOT);
    }

    /** In the project, it lies beside this module's own. */
    static Path flinkJar() {
        String given = System.getProperty("flink.jar");
        return given != null
                ? Path.of(given)
                : Path.of(System.getProperty("java.class.path")).resolveSibling("../flink/target/flink.jar");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static List<String> listed(String first, Map<String, String> settings) {
        List<String> arguments = new ArrayList<>(List.of(first));
        settings.forEach((name, value) -> arguments.add(name + "=" + value));
        return arguments;
    }
}
