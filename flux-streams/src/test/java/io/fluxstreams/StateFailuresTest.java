package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.processor.Store;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures that lie in stored rows, rather than in the record at hand. */
class StateFailuresTest extends DriverFixture {
    private static final Topic<String, String> ROWS = topic("rows");
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final String LARGE = "x".repeat(600_000);

    /** Whether code that cannot cope with the value "old" has been deployed. */
    private boolean deployed;

    private int serializations;

    private final Serde<String> changed =
            Serdes.serdeFrom(STRINGS.serializer(), (topic, bytes) -> refuseOld(new String(bytes, UTF_8)));
    private final Serde<StringBuilder> builders = Serdes.serdeFrom(
            (topic, text) -> {
                serializations++;
                return text.toString().getBytes(UTF_8);
            },
            (topic, bytes) -> new StringBuilder(new String(bytes, UTF_8)));

    enum OldRowUse {
        MAP_VALUES,
        STREAM_LOOKUP,
        TABLE_LOOKUP,
        TABLE_JOIN,
        JOINED_LOOKUP,
        GROUP_BY,
        FOREIGN_KEY
    }

    enum Reader {
        AGGREGATE,
        LOOKUP,
        HISTORY,
        GLOBAL,
        JOIN_WINDOW,
        PROCESSOR_THAT_CATCHES
    }

    @ParameterizedTest
    @EnumSource(OldRowUse.class)
    void aFunctionThatFailsOnAnOldRowMeetsThePolicy(OldRowUse use) {
        KTable<String, String> table = builder.table("t", ROWS);
        KTable<String, String> other = builder.table("other", topic("other"));
        KStream<String, String> stream = builder.stream(IN);
        switch (use) {
            case MAP_VALUES -> table.mapValues((key, row) -> refuseOld(row));
            case STREAM_LOOKUP -> stream.join(table.mapValues((key, row) -> refuseOld(row)), String::concat);
            case TABLE_LOOKUP ->
                stream.toTable("s").join(table.filter((key, row) -> refuseOld(row) != null), String::concat);
            case TABLE_JOIN -> table.leftJoin(other, (row, none) -> refuseOld(row));
            case JOINED_LOOKUP -> stream.join(table.leftJoin(other, (row, none) -> refuseOld(row)), String::concat);
            case GROUP_BY ->
                table.groupBy((key, row) -> refuseOld(row), STRINGS).count("groups");
            case FOREIGN_KEY -> table.join("fk", other, (key, row) -> refuseOld(row), String::concat, STRINGS);
        }
        start();
        driver.input(ROWS).send("k", "old");
        deployed = true;

        assertThatThrownBy(() ->
                        driver.input(use.name().endsWith("LOOKUP") ? IN : ROWS).send("k", "new"))
                .isInstanceOf(RecordFailedException.class)
                .hasRootCauseMessage("cannot cope");
    }

    @Test
    void aStreamRecordWhoseRowCannotBeDerivedIsNotJoinedToNull() {
        KTable<String, String> derived = builder.table("t", ROWS).mapValues((key, row) -> refuseOld(row));
        builder.stream(IN).leftJoin(derived, (value, row) -> value + row).to(OUT);
        TestInput<String, String> in = startWithDeadLetters();
        driver.input(ROWS).send("k", "old");
        deployed = true;

        in.send("k", "v");

        assertThat(out()).isEmpty();
        assertThat(pairs(DEAD)).containsExactly("k=v");
    }

    @Test
    void aDiskFaultThatUserCodeWrapsIsNotSkipped() {
        StoreException fault = new StoreException(StoreException.Reason.DAMAGED, "The disk has failed", null);
        builder.stream(IN).foreach((key, value) -> {
            throw new IllegalStateException("Lookup failed", new RuntimeException(fault));
        });
        TestInput<String, String> in =
                start(options -> options.settings(settings -> settings.errorPolicy(ErrorPolicy.skip())));

        assertThatThrownBy(() -> in.send("k", "v")).isSameAs(fault);
        assertThat(driver.app().health().lag()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(Reader.class)
    void anUnreadableRowIsNotBlamedOnTheInput(Reader reader) {
        Topic<String, String> rows = Topic.of("rows", STRINGS, changed);
        KStream<String, String> stream = builder.stream(IN);
        Store<String, String> store = Store.of("kept", STRINGS, changed);
        switch (reader) {
            case AGGREGATE ->
                stream.merge(builder.stream(ROWS))
                        .withValueSerde(changed)
                        .groupByKey()
                        .reduce("kept", String::concat);
            case LOOKUP -> stream.join(builder.table("kept", rows), String::concat);
            case HISTORY -> stream.join(builder.table("kept", rows).versioned(MINUTE), String::concat);
            case GLOBAL -> stream.join(builder.globalTable("kept", rows), (key, value) -> key, String::concat);
            case JOIN_WINDOW -> stream.join("kept", builder.stream(rows), String::concat, JoinWindow.of(MINUTE));
            case PROCESSOR_THAT_CATCHES ->
                stream.merge(builder.stream(ROWS))
                        .<String, String>process(
                                "p",
                                () -> (record, context) -> {
                                    var unused = catchThrowable(
                                            () -> context.store(store).get(record.key()));
                                    context.store(store).put(record.key(), record.value());
                                },
                                store);
        }
        TestInput<String, String> in = startWithDeadLetters();
        driver.input(ROWS).send(StreamRecord.of("the-key", "old", 1));
        if (reader == Reader.HISTORY) {
            driver.input(ROWS).send(StreamRecord.of("the-key", "newer", 3));
        }
        deployed = true;
        driver.crash();

        assertThatThrownBy(() -> in.send(StreamRecord.of("the-key", "good", 2)))
                .isNotInstanceOf(RecordFailedException.class)
                .hasMessageContainingAll("Store 'kept", "the-key", "reset the application");
        assertThat(pairs(DEAD)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "windowed", "before a repartition"})
    void eachInputOfARowThatGrowsTooLargeIsInTheRowOrInALetter(String where) {
        Aggregation<String, StringBuilder, StringBuilder> list =
                Aggregation.of(StringBuilder::new, StringBuilder::append, builders);
        KStream<String, String> stream = builder.stream(IN);
        switch (where) {
            case "plain" -> stream.groupByKey().aggregate("all", list);
            case "windowed" ->
                stream.groupByKey().windowedBy(Windows.tumbling(MINUTE)).aggregate("all", list);
            default ->
                stream.groupBy((key, value) -> key, STRINGS)
                        .aggregate("all", list.withCommutativeMerge(StringBuilder::append));
        }
        TestInput<String, String> in = startWithDeadLetters();

        backlog(() -> in.send("k", "12345").send("k", LARGE).send("k", LARGE.toUpperCase(Locale.ROOT)));
        advance(1_000);

        String row = driver.view("all").scan().single().block(PATIENCE).value().toString();
        assertThat(row.equals("12345" + LARGE)).as("a row of %d", row.length()).isTrue();
        assertThat(driver.records(DEAD).get(0).value().equals(LARGE.toUpperCase(Locale.ROOT)))
                .isTrue();
        assertThat(deadLetter()).containsEntry("source.offset", "2").containsEntry("phase", "writing");
    }

    @Test
    void otherRowsAreStillSerializedOnceForEachCommit() {
        builder.stream(IN)
                .groupByKey()
                .aggregate("all", Aggregation.of(StringBuilder::new, StringBuilder::append, builders));
        TestInput<String, String> in = startWithDeadLetters().send("other", "v");
        backlog(() -> in.send("k", LARGE).send("k", LARGE));
        serializations = 0;

        backlog(() -> IntStream.range(0, 100).forEach(i -> in.send("other", "v")));

        assertThat(serializations).isEqualTo(1);
    }

    private String refuseOld(String value) {
        if (deployed && value.equals("old")) {
            throw new IllegalStateException("cannot cope");
        }
        return value;
    }
}
