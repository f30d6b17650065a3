package io.fluxstreams;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.StreamRecord;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class TransformTest extends DriverFixture {
    private final KStream<String, String> stream = builder.stream(IN);

    @Test
    void aRunEndsWhenTheInputHasNoMoreSoBuffersAreNeverLost() {
        stream.transform(records -> records.buffer(2).map(TransformTest::joined))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("k", "a").send("k", "b").send("k", "c"));
        in.send("k", "d");

        assertThat(out()).containsExactly("k=ab", "k=c", "k=d");
    }

    @Test
    void aRunHasAtMost4096Records() {
        stream.transform(records -> records.count().map(count -> StreamRecord.of("n", "" + count, 0)))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> IntStream.range(0, 5000).forEach(i -> in.send("k", "v")));

        assertThat(out()).containsExactly("n=4096", "n=904");
    }

    @Test
    void theOperatorsDemandPacesThePartition() {
        AtomicInteger admitted = new AtomicInteger();
        stream.peek((key, value) -> admitted.incrementAndGet())
                .transform(
                        records -> records.concatMap(record -> Mono.just(record).delayElement(ofMillis(10), clock)))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> IntStream.range(0, 100).forEach(i -> in.send("k", "" + i)));
        advance(35);
        assertThat(admitted).hasValue(4);
        advance(965);

        assertThat(out())
                .isEqualTo(IntStream.range(0, 100).mapToObj(i -> "k=" + i).toList());
    }

    @Test
    void flatMapOptsOutOfOrder() {
        stream.transform(records -> records.flatMap(
                        record -> Mono.just(record).delayElement(ofMillis(Long.parseLong(record.value())), clock)))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("k", "20").send("k", "10"));
        advance(20);

        assertThat(out()).containsExactly("k=10", "k=20");
    }

    @Test
    void aFailedRunIsRepeatedRecordByRecordAndDoublesNothing() {
        stream.transform(records -> records.map(record -> record.withValue(refuseBad(record.value()))))
                .to(OUT);
        TestInput<String, String> in = startWithDeadLetters();

        backlog(() -> in.send("k", "a").send("k", "bad").send("k", "c").send("k", "d"));

        assertThat(out()).containsExactly("k=a", "k=c", "k=d");
        assertThat(deadLetter()).containsEntry("offset", "1").containsEntry("phase", "call");
    }

    @Test
    void aFluxThatOutlivesItsInputTimesOut() {
        stream.transform(
                        records -> records.concatMap(
                                record -> record.value().equals("stuck") ? Mono.never() : Mono.just(record)),
                        ofSeconds(1))
                .to(OUT);
        TestInput<String, String> in = startWithDeadLetters();

        backlog(() -> in.send("k", "a").send("k", "stuck").send("k", "c"));
        advance(2100);

        assertThat(out()).containsExactly("k=a", "k=c");
        assertThat(deadLetter()).containsEntry("exception", TimeoutException.class.getName());
    }

    @Test
    void aCrashInARunRepeatsIt() {
        stream.transform(records -> records.delayElements(ofMillis(10), clock)).to(OUT);
        TestInput<String, String> in = start();
        backlog(() -> in.send("k", "a").send("k", "b"));
        advance(15);

        driver.crash();
        advance(20);

        assertThat(out()).containsExactly("k=a", "k=b");
    }

    @Test
    void chainedTransformsAndCallsAllDrain() {
        stream.transform(records -> records.buffer(10).map(TransformTest::joined))
                .mapAsync((key, value) -> Mono.just(value).delayElement(ofMillis(5), clock))
                .transform(records -> records.buffer(10).map(TransformTest::joined))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("k", "a").send("k", "b"));
        advance(5);

        assertThat(out()).containsExactly("k=ab");
    }

    private static StreamRecord<String, String> joined(List<StreamRecord<String, String>> records) {
        return records.get(0)
                .withValue(records.stream().map(StreamRecord::value).collect(Collectors.joining()));
    }
}
