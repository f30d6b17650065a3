package io.fluxstreams;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.TableEvent;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.test.StepVerifier;

@Tag("slow")
class TimeToLiveTest extends DriverFixture {
    @Test
    void onStreamTimeARowExpiresWhenLaterRecordsPassItsDeadline() {
        builder.table("t", IN)
                .expireAfter(ofMillis(100), TimeDomain.STREAM_TIME)
                .toStream()
                .to(OUT);
        TestInput<String, String> in = start();

        in.send("a", "1", 0).send("b", "1", 10).send("a", "2", 50).send("c", "1", 109);
        advance(1_000_000);
        driver.crashAndRestore();
        in.send("c", "2", 110).send("c", "3", 500);

        assertThat(driver.records(OUT))
                .extracting(StreamRecord::toString)
                .containsExactly(
                        "a=1@0",
                        "b=1@10",
                        "a=2@50",
                        "c=1@109",
                        "b=null@110",
                        "c=2@110",
                        "a=null@150",
                        "c=null@210",
                        "c=3@500");
    }

    @Test
    void onTheWallClockASubscriberSeesTheDeletionWithoutAnyInput() {
        KTable<String, String> table = builder.table("t", IN).expireAfter(ofSeconds(60), TimeDomain.WALL_CLOCK);
        TestInput<String, String> in = start();

        StepVerifier.create(driver.view(table).subscribe())
                .expectNext(new TableEvent.Reset<>("initial"), new TableEvent.Ready<>())
                .then(() -> in.send("a", "1", 5))
                .expectNext(new TableEvent.Upsert<>("a", "1", 5))
                .then(() -> {
                    advance(59_999);
                    driver.crashAndRestore();
                    assertThat(rows(table)).containsKey("a");
                    advance(1);
                })
                .expectNext(new TableEvent.Delete<>("a"))
                .thenCancel()
                .verify(PATIENCE);

        assertThat(pairs(topic("test-t-changelog"))).containsExactly("a=1", "a=null");
    }

    @Test
    void anUpdateRenewsARowAndAnExpiredAggregateStartsAfresh() {
        builder.stream(IN)
                .groupByKey()
                .reduce("all", String::concat)
                .expireAfter(ofMillis(100), TimeDomain.WALL_CLOCK)
                .to(OUT);
        TestInput<String, String> in = start();

        for (String value : List.of("a", "b", "c")) {
            in.send("k", value);
            advance(99);
        }
        advance(1);
        in.send("k", "d");

        assertThat(out()).containsExactly("k=a", "k=ab", "k=abc", "k=null", "k=d");
    }

    @ParameterizedTest
    @EnumSource(TimeDomain.class)
    void manyRowsExpireOnceAndLeaveTheirGroups(TimeDomain domain) {
        KTable<String, String> table = builder.table("t", IN).expireAfter(ofMillis(100), domain);
        table.toStream().filter((key, value) -> value == null).to(OUT);
        KTable<String, Long> counts =
                table.groupBy((key, value) -> value, STRINGS).count("n");
        TestInput<String, String> in = start();
        backlog(() -> IntStream.range(0, 1000).forEach(i -> in.send("k" + i, "old", 0)));

        driver.holdCommits();
        advance(100);
        in.send("k", "new", 100);
        driver.crash();
        driver.releaseCommits();

        assertThat(out()).hasSize(1000).doesNotHaveDuplicates();
        assertThat(rows(table)).isEqualTo(Map.of("k", "new"));
        assertThat(rows(counts)).isEqualTo(Map.of("old", 0L, "new", 1L));
    }

    @Test
    void rowsThatExpiredWhileTheTaskWasDownReachAProcessorOnlyAfterItsInit() {
        builder.table("t", IN)
                .expireAfter(ofMillis(100), TimeDomain.WALL_CLOCK)
                .toStream()
                .process("p", () -> new Processor<String, String, String, String>() {
                    private String state = "before init";

                    @Override
                    public void init(ProcessorContext<String, String> context) {
                        state = "after init";
                    }

                    @Override
                    public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
                        context.forward(record.withValue(record.value() + " " + state));
                    }
                })
                .to(OUT);
        start().send("a", "1");

        driver.holdCommits();
        advance(100);
        driver.crash();
        driver.releaseCommits();

        assertThat(out()).containsExactly("a=1 after init", "a=null after init");
    }

    @Test
    void deadlinesAndTheirTimersHaveTheReleasedLayout() {
        builder.table("t", IN).expireAfter(ofMillis(0x100), TimeDomain.STREAM_TIME);
        start().send("a", "1", 5);

        HexFormat hex = HexFormat.of();
        assertThat(driver.records(Topic.of("test-t-expiry-changelog", Serdes.ByteArray(), Serdes.ByteArray())))
                .extracting(row -> hex.formatHex(row.key()) + "=" + hex.formatHex(row.value()) + "@" + row.timestamp())
                .containsExactlyInAnyOrder(
                        "00=e601000000000000@0", "0161=0000000000000105@5", "02000000000000010561=0000000000000105@5");
    }

    @Test
    void theLongestTimeToLiveDoesNotOverflow() {
        KTable<String, String> table =
                builder.table("t", IN).expireAfter(Duration.ofSeconds(Long.MAX_VALUE), TimeDomain.STREAM_TIME);

        start().send("a", "1", 1).send("b", "1", Long.MAX_VALUE);

        assertThat(rows(table)).containsOnlyKeys("a", "b");
    }
}
