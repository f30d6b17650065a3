package io.fluxstreams.nexmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.Topic;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.test.scheduler.VirtualTimeScheduler;

@Tag("slow")
class NexmarkSqlTest {
    private static final Generator INPUT = new Generator(2_500, 200, 20);

    private static Reference reference;

    @BeforeAll
    static void load() throws SQLException {
        reference = new Reference(INPUT);
    }

    @AfterAll
    static void close() throws SQLException {
        reference.close();
    }

    static List<Query> queries() {
        String only = System.getProperty("nexmark.queries");
        return only == null
                ? Query.ALL
                : List.of(only.split(",")).stream().map(Query::new).toList();
    }

    @ParameterizedTest
    @MethodSource("queries")
    void givesWhatDuckDbGives(Query query) throws SQLException {
        Result expected = reference.answer(query, columns -> new Result(query, columns, INPUT.end()));
        Result actual = expected.another();
        FluxQuery flux = new FluxQuery(query, "");
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        try (TestDriver driver = TestDriver.builder(flux.sql().topology())
                .partitions(NexmarkCommand.PARTITIONS)
                .scheduler(clock)
                .create()) {
            List<String> inputs = query.inputs();
            AtomicInteger sent = new AtomicInteger();
            driver.holdCommits();
            INPUT.forEach(event -> {
                if (inputs.contains(event.kind().topic)) {
                    driver.input(bytes(event.kind().topic)).send(event.key(), event.json(), event.time());
                    if (sent.incrementAndGet() % 250 == 0) {
                        driver.commit();
                        clock.advanceTimeBy(Duration.ofSeconds(3));
                    }
                }
            });
            driver.releaseCommits();
            clock.advanceTimeBy(Duration.ofSeconds(20));
            driver.records(bytes(flux.output())).forEach(record -> flux.read(record.key(), record.value(), actual));
        }

        assertThat(expected.size()).isPositive();
        assertThat(actual.differenceFrom(expected)).isNull();
    }

    @Test
    void theCheckSeesAWrongADoubledAndAMissingRow() {
        Result expected = result(1L, 2L);

        assertThat(result(2, 1.0).differenceFrom(expected)).isNull();
        assertThat(result(1L, 3L).differenceFrom(expected)).endsWith("lacks 1");
        assertThat(result(1L, 2L, 2L).differenceFrom(expected)).contains("gave 3 rows");
        assertThat(result(1L).differenceFrom(expected)).contains("gave 1 rows");
    }

    private static Result result(Object... prices) {
        Result result = new Result(new Query("q0"), List.of("price"), 0);
        for (Object price : prices) {
            result.append(new HashMap<>(Map.of("price", price)));
        }
        return result;
    }

    private static Topic<byte[], byte[]> bytes(String topic) {
        return Topic.of(topic, Serdes.ByteArray(), Serdes.ByteArray());
    }
}
