package io.fluxstreams.benchmarks;

import static io.fluxstreams.benchmarks.Event.START;
import static io.fluxstreams.benchmarks.Wire.longs;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.benchmarks.NexmarkEvent.Auction;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.benchmarks.NexmarkEvent.Person;
import io.fluxstreams.record.Topic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

@Tag("slow")
class NexmarkTest {
    private static final Job.Topics TOPICS = new Job.Topics("input", "table", "output");

    static List<Race> queries() {
        return Nexmark.QUERIES;
    }

    /** Every seventh event of 35 s, from the middle of a window as a run's tail is. */
    @ParameterizedTest
    @MethodSource("queries")
    void aQueryGivesWhatItsModelDoes(Race query) {
        List<Event> events = LongStream.range(0, 50_000)
                .mapToObj(i -> query.job().event(1_234_567 + 7 * i))
                .toList();
        Tally.Digest expected = modelled(query.job(), events);
        assertThat(expected.keys()).isGreaterThan(2);
        assertThat(computed(query.job(), events)).isEqualTo(expected);
    }

    @ParameterizedTest
    @MethodSource("queries")
    void bothEnginesRepartitionEquallyOften(Race query) {
        StreamsBuilder peer = new StreamsBuilder();
        query.job().peer(peer, TOPICS);
        assertThat(peer.build().describe().subtopologies())
                .hasSameSizeAs(query.job().flux(TOPICS).describe().stages());
    }

    @Test
    void theHottestItemOfATieIsTheOldest() {
        Tally expected = new Tally();
        for (long start = START - 8_000; start <= START; start += 2_000) {
            expected.set(longs(start), start == START - 8_000 ? longs(7, 1) : longs(8, 2));
        }
        expected.set(longs(START + 2_000), longs(8, 1));
        assertGives(expected, new NexmarkQ5(), bid(8, 1, 5, 0), bid(7, 1, 5, 1_999), bid(8, 1, 5, 2_000));
    }

    @Test
    void theHighestBidOfATieIsTheEarliest() {
        Bid first = bid(1, 1, 9, 1);
        Bid next = bid(1, 1, 2, 10_000);
        Tally expected = new Tally();
        expected.set(longs(START), first.bytes());
        expected.set(longs(START + 10_000), next.bytes());
        assertGives(expected, new NexmarkQ7(), bid(2, 1, 8, 0), first, bid(2, 1, 9, 9_999), next);
    }

    @Test
    void aNewUserMustSellInTheWindowOfRegistration() {
        Tally expected = new Tally();
        expected.set(longs(1, START), Event.bytes("name-1"));
        assertGives(
                expected, new NexmarkQ8(), person(1, 0), person(2, 0), person(3, 0), sale(1, 9_999), sale(2, 10_000));
    }

    @Test
    void aSessionSurvivesExactlyOneGap() {
        Tally expected = new Tally();
        expected.set(longs(4, START + 10_000, START), longs(2));
        expected.set(longs(4, START + 20_001, START + 20_001), longs(1));
        assertGives(expected, new NexmarkQ11(), bid(1, 4, 5, 0), bid(2, 4, 5, 10_000), bid(3, 4, 5, 20_001));
    }

    @Test
    void eventsHaveTheirProportionsAndSizesAndSurviveTheSerde() {
        List<NexmarkEvent> events =
                LongStream.range(0, 5_000).mapToObj(NexmarkGenerator::event).toList();
        assertThat(events.stream()
                        .collect(groupingBy(event -> List.of(event.getClass(), event.bytes().length), counting())))
                .isEqualTo(Map.of(
                        List.of(Person.class, 200), 100L,
                        List.of(Auction.class, 500), 300L,
                        List.of(Bid.class, 100), 4_600L));
        assertThat(events.stream()
                        .map(new NexmarkQ1()::keyed)
                        .map(NexmarkEvent::of)
                        .toList())
                .isEqualTo(events);
    }

    @Test
    void theSummaryHasTheGeometricMeanAndTheWorstQuery() {
        ObjectNode summary = Nexmark.summarize(
                line("all"),
                List.of(
                        line("a").put("ratio", 8),
                        line("b").put("ratio", 0.5),
                        line("c").put("ratio", 2)));
        assertThat(summary)
                .isEqualTo(line("all")
                        .put("ratio", 2.0)
                        .put("ratio_min", 0.5)
                        .put("ratio_max", 8.0)
                        .put("worst", "b"));
        assertThat(Nexmark.summarize(line("all"), List.of(line("one side")))).isEqualTo(line("all"));
    }

    private static void assertGives(Tally expected, NexmarkQuery query, NexmarkEvent... input) {
        List<Event> events = Stream.of(input).map(query::keyed).toList();
        assertThat(modelled(query, events)).as("the model").isEqualTo(expected.digest());
        assertThat(computed(query, events)).as("the topology").isEqualTo(expected.digest());
    }

    private static Tally.Digest modelled(Job job, List<Event> events) {
        Tally tally = new Tally();
        Consumer<Event> model = job.model(tally);
        events.forEach(model);
        return tally.digest();
    }

    private static Tally.Digest computed(Job job, List<Event> events) {
        Tally tally = new Tally();
        try (TestDriver driver = TestDriver.builder(job.flux(TOPICS))
                .partitions(Bench.PARTITIONS)
                .create()) {
            var input = driver.input(raw(TOPICS.input()));
            for (int from = 0; from < events.size(); from += 10_000) {
                driver.app().pause();
                events.subList(from, Math.min(from + 10_000, events.size()))
                        .forEach(event -> input.send(event.key(), event.value(), event.timestamp()));
                driver.app().resume();
            }
            for (var record : driver.records(raw(TOPICS.output()))) {
                byte[] key = Objects.requireNonNull(record.key());
                if (job.writesTable()) {
                    tally.set(key, record.value());
                } else {
                    tally.append(key, record.value());
                }
            }
        }
        return tally.digest();
    }

    private static Topic<byte[], byte[]> raw(String name) {
        return Topic.of(name, Serdes.ByteArray(), Serdes.ByteArray());
    }

    private static Person person(long id, long millis) {
        return new Person("name-" + id, "", "", "", "OR", "", id, START + millis);
    }

    private static Auction sale(long seller, long millis) {
        return new Auction("", "", 0, seller, 10, 1, 1, Long.MAX_VALUE, START + millis);
    }

    private static Bid bid(long auction, long bidder, long price, long millis) {
        return new Bid("", auction, bidder, price, START + millis);
    }

    private static ObjectNode line(String workload) {
        return Bench.line(workload, Guarantee.AT_LEAST_ONCE);
    }
}
