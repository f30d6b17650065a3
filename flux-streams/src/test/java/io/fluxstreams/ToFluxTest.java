package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

class ToFluxTest extends DriverFixture {
    private final KStream<String, String> stream = builder.stream(IN).mapValues((key, value) -> refuseBad(value));
    private final Flux<String> values = stream.toFlux().map(StreamRecord::value);

    @Test
    void withNoSubscriberRecordsWaitUncommitted() {
        start().send("k", "1").send("k", "2");
        assertThat(lag()).isEqualTo(2);

        assertThat(values.take(2).collectList().block(PATIENCE)).containsExactly("1", "2");
        assertThat(lag()).isZero();
    }

    @Test
    void whatWasDeliveredIsCommittedWhileTheRestWaitsForDemand() {
        stream.to(OUT);
        TestInput<String, String> in = start();
        List.of("1", "2", "3", "4", "5").forEach(value -> in.send("k", value));

        StepVerifier.create(values, 2)
                .expectNext("1", "2")
                .then(() -> assertThat(out()).containsExactly("k=1", "k=2"))
                .thenRequest(1)
                .expectNext("3")
                .thenCancel()
                .verify(PATIENCE);

        assertThat(lag()).isEqualTo(2);
    }

    @Test
    void afterACancelTheNextSubscriberGoesOnWithTheNextRecord() {
        Topology.Builder own = Topology.builder();
        Flux<String> letters = own.stream(IN)
                .flatMapValues((key, word) -> List.of(word.split(" ", -1)))
                .toFlux()
                .map(StreamRecord::value);
        driver = TestDriver.create(own.build());
        driver.input(IN).send("k", "a b c").send("k", "d");

        assertThat(letters.take(2).collectList().block(PATIENCE)).containsExactly("a", "b");
        assertThat(letters.take(2).collectList().block(PATIENCE)).containsExactly("c", "d");
    }

    @Test
    void anUncommittedRecordComesAgainAfterACrash() {
        TestInput<String, String> in = start();
        List<String> seen = new ArrayList<>();
        values.subscribe(seen::add);

        in.send("k", "1");
        driver.holdCommits();
        in.send("k", "2");
        driver.crash();

        assertThat(seen).containsExactly("1", "2", "2");
    }

    @Test
    void aSecondSubscriberIsRefusedAndTheFirstGoesOn() {
        TestInput<String, String> in = start();

        StepVerifier.create(values)
                .then(() -> assertThatThrownBy(() -> values.blockFirst(PATIENCE))
                        .hasMessageContaining("already has a subscriber"))
                .then(() -> in.send("k", "1"))
                .expectNext("1")
                .then(driver::close)
                .expectComplete()
                .verify(PATIENCE);
    }

    @Test
    void aFatalErrorReachesSubscribersPresentAndLate() {
        start().send("k", "bad");

        StepVerifier.create(values).expectError(RecordFailedException.class).verify(PATIENCE);
        StepVerifier.create(values).expectError(RecordFailedException.class).verify(PATIENCE);
    }

    @Test
    void theFluxEndsWithTheLastInstanceAndServesTheNext() {
        Topology topology = builder.build();
        TestDriver.create(topology).close();
        StepVerifier.create(values).expectComplete().verify(PATIENCE);

        driver = TestDriver.create(topology);
        StepVerifier.create(values)
                .then(() -> TestDriver.create(topology).close())
                .then(() -> driver.input(IN).send("k", "1"))
                .expectNext("1")
                .thenCancel()
                .verify(PATIENCE);
    }

    @Test
    void aSubscriberOnAnotherThreadGetsEveryPartitionInOrder() {
        TestInput<String, String> in = start(options -> options.partitions(4));
        CompletableFuture<List<String>> seen = values.publishOn(Schedulers.parallel(), 2)
                .take(1000)
                .collectList()
                .toFuture();

        IntStream.range(0, 1000).forEach(i -> in.send("k" + i % 10, "" + i));

        List<Integer> numbers = Mono.fromFuture(seen).block(PATIENCE).stream()
                .map(Integer::valueOf)
                .toList();
        assertThat(numbers).hasSize(1000).doesNotHaveDuplicates();
        assertThat(numbers.stream().collect(Collectors.groupingBy(i -> i % 10)).values())
                .allSatisfy(ofKey -> assertThat(ofKey).isSorted());
    }

    private long lag() {
        return driver.app().health().lag();
    }
}
