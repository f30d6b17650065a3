package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableUnavailableException;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;

/** A running application, and the topology that most of these tests run. */
final class RunningApplication implements AutoCloseable {
    final FluxStreams app;

    RunningApplication(Topology.Builder topology, Settings.Builder settings) {
        app = FluxStreams.create(topology.build(), settings.build());
        try {
            app.start().block(BrokerFixture.TIMEOUT);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Counts a topic's values in the table {@code counts}, behind a repartition. */
    static Topology.Builder countingValues(String input) {
        Topology.Builder builder = Topology.builder();
        builder.stream(topic(input))
                .groupBy((key, value) -> value, Serdes.String())
                .count("counts");
        return builder;
    }

    static Topic<String, String> topic(String name) {
        return Topic.of(name, Serdes.String(), Serdes.String());
    }

    Map<Object, Object> rows(String table) {
        return app.view(table).scan().collectMap(Row::key, Row::value).block(BrokerFixture.TIMEOUT);
    }

    /** Also waits for the table's partitions to arrive from an instance that has just stopped. */
    void awaitRows(String table, Map<String, ?> expected) {
        BrokerFixture.eventually()
                .ignoreException(TableUnavailableException.class)
                .untilAsserted(() -> assertThat(rows(table)).isEqualTo(expected));
    }

    @Override
    public void close() {
        app.stop().block(BrokerFixture.TIMEOUT);
    }
}
