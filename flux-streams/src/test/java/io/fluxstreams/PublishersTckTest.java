package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.testsupport.Tck;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.Watch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import reactor.core.publisher.Flux;

/** An endless publisher is given a length by closing its application after so many elements. */
@Tag("slow")
class PublishersTckTest {
    private static final int MOST = 200;
    private static final Topic<String, String> IN = DriverFixture.IN;

    @TestFactory
    Stream<DynamicTest> toFlux() {
        return Tck.publisher(
                MOST,
                length -> Flux.defer(() -> {
                    Topology.Builder builder = Topology.builder();
                    Flux<StreamRecord<String, String>> records =
                            builder.stream(IN).toFlux();
                    return closingAfter(length, filled(builder, length), records);
                }),
                () -> {
                    Topology.Builder builder = Topology.builder();
                    Flux<StreamRecord<String, String>> records =
                            builder.stream(IN).toFlux();
                    failed(builder);
                    return records;
                });
    }

    @TestFactory
    Stream<DynamicTest> send() {
        return Tck.publisher(
                Integer.MAX_VALUE - 1,
                length -> filled(withTable(), 0)
                        .app()
                        .send(DriverFixture.OUT, Flux.range(0, (int) length).map(i -> StreamRecord.of("k", "v", i))),
                () -> filled(withTable(), 0).app().send(IN, Flux.error(new IllegalStateException("no records"))));
    }

    @TestFactory
    Stream<DynamicTest> driverOutput() {
        return Tck.publisher(
                MOST,
                length -> {
                    TestDriver driver = filled(withTable(), length);
                    driver.close();
                    return driver.output(IN);
                },
                () -> failed(Topology.builder()).output(IN));
    }

    @TestFactory
    Stream<DynamicTest> scan() {
        return Tck.<Row<String, String>>publisher(
                MOST,
                length -> filled(withTable(), length)
                        .app()
                        .<String, String>view("t")
                        .scan(),
                () -> failed(withTable())
                        .app()
                        .<String, String>view("t")
                        .withDeadline(ofMillis(1))
                        .scan());
    }

    @TestFactory
    Stream<DynamicTest> subscribe() {
        return Tck.<TableEvent<String, String>>publisher(
                MOST,
                length -> filled(withTable(), length)
                        .app()
                        .<String, String>view("t")
                        .subscribe()
                        .take(length),
                () -> {
                    Topology.Builder builder = Topology.builder();
                    Serde<String> picky = Serdes.serdeFrom(
                            (topic, key) -> DriverFixture.refuseBad(key).getBytes(UTF_8), new StringDeserializer());
                    KTable<String, String> table = builder.table("t", Topic.of("in", picky, DriverFixture.STRINGS));
                    return filled(builder, 0).view(table).subscribe(Watch.of(Selection.key("bad")));
                });
    }

    private static Topology.Builder withTable() {
        Topology.Builder builder = Topology.builder();
        builder.table("t", IN);
        return builder;
    }

    private static TestDriver filled(Topology.Builder builder, long records) {
        TestDriver driver = TestDriver.create(builder.build());
        LongStream.range(0, records).forEach(i -> driver.input(IN).send("k" + i, "v", i));
        return driver;
    }

    private static TestDriver failed(Topology.Builder builder) {
        Topic<String, String> poison = DriverFixture.topic("poison");
        builder.stream(poison).foreach((key, value) -> DriverFixture.refuseBad(value));
        TestDriver driver = TestDriver.create(builder.build());
        assertThatThrownBy(() -> driver.input(poison).send("k", "bad")).isInstanceOf(RecordFailedException.class);
        return driver;
    }

    private static <T> Flux<T> closingAfter(long length, TestDriver driver, Flux<T> elements) {
        AtomicLong left = new AtomicLong(length);
        if (length == 0) {
            driver.close();
        }
        return elements.doOnNext(element -> {
            if (left.decrementAndGet() == 0) {
                driver.close();
            }
        });
    }
}
