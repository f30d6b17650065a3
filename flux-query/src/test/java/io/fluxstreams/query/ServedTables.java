package io.fluxstreams.query;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Tables of several kinds on the test driver, with four partitions, and real servers in front of them. */
public final class ServedTables implements AfterEachCallback {
    public record Seat(String rowName, int number) {}

    public static final Topic<String, String> TEXT = Topic.of("text", Serdes.String(), Serdes.String());
    public static final Topic<Long, String> NUMBERS = Topic.of("numbers", Serdes.Long(), Serdes.String());
    public static final Topic<UUID, String> IDS = Topic.of("ids", Serdes.UUID(), Serdes.String());
    public static final Topic<byte[], String> BYTES = Topic.of("bytes", Serdes.ByteArray(), Serdes.String());
    public static final Topic<Seat, Seat> SEATS = Topic.of("seats", JsonSerde.of(Seat.class), JsonSerde.of(Seat.class));
    public static final Topic<String, String> RATES = Topic.of("rates", Serdes.String(), Serdes.String());
    public static final Topic<String, String> HIDDEN = Topic.of("hidden", Serdes.String(), Serdes.String());

    public final TestDriver driver;
    private final List<QueryServer> servers = new ArrayList<>();

    public ServedTables() {
        Topology.Builder builder = Topology.builder();
        for (Topic<?, ?> topic : List.of(TEXT, NUMBERS, IDS, BYTES, SEATS, HIDDEN)) {
            builder.table(topic.name(), topic);
        }
        builder.globalTable("rates", RATES);
        driver = TestDriver.builder(builder.build())
                .partitions(4)
                .settings(settings -> settings.meterRegistry(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT)))
                .create();
    }

    /** Serves every table but "hidden". */
    public QueryServer start(UnaryOperator<QueryOptions> options) {
        QueryOptions usual = QueryOptions.defaults()
                .withPort(0)
                .withMultiTableStreams(true)
                .expose("text", "numbers", "ids", "bytes", "seats", "rates");
        QueryServer server =
                QueryServer.start(driver.app(), options.apply(usual)).block();
        servers.add(server);
        return server;
    }

    Http serve(UnaryOperator<QueryOptions> options) {
        return new Http(start(options).uri());
    }

    Http serve() {
        return serve(options -> options);
    }

    public void put(String key, String value) {
        driver.input(TEXT).send(key, value, 7);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        servers.forEach(server -> server.stop().block());
        driver.close();
    }
}
