package io.fluxstreams;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreSweeperTest extends DriverFixture {
    private static final Store<String, String> ROWS = Store.of("rows", STRINGS, STRINGS);
    private static final int MANY = 5_000;
    private static final String PADDING = "x".repeat(500);

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSweepCommitsInPartsAndAfterACrashVisitsEachRemainingRowOnceBeforeAnyInput(boolean deleting) {
        sweepEvery100Ms((row, context) -> context.store(ROWS).put(row.key(), deleting ? null : "visited"));
        TestInput<String, String> in = startWithManyRows();
        advance(100);
        assertThat(driver.records(OUT)).hasSizeBetween(1_000, 3_000);

        in.send("z", "sent during the sweep");
        advance(7);
        driver.crashAndRestore();
        driver.app().resume();
        driver.crashAndRestore();

        assertThat(sweptKeys()).isEqualTo(everyKeyAt(100));
    }

    @Test
    void aTimerThatFiresDuringASweepDoesNotRestartIt() {
        sweepEvery100Ms((row, context) -> {});
        startWithManyRows();
        advance(100);
        advance(100);
        assertThat(driver.records(OUT)).hasSizeLessThan(MANY);

        driver.app().resume();

        assertThat(sweptKeys()).isEqualTo(everyKeyAt(100));
    }

    @Test
    void eachSweepSeesCurrentValuesAndGoesOnPastARowThatFails() {
        sweepEvery100Ms((row, context) -> {
            refuseBad(row.value());
            context.store(ROWS).delete(row.key());
            if (row.key().isEmpty()) {
                context.store(ROWS).delete("a");
                context.store(ROWS).put("c", "new");
            }
        });
        TestInput<String, String> in = startWithDeadLetters();
        in.send("", "1").send("a", "2").send("b", "bad").send("c", "old");
        advance(100);
        assertThat(deadLetter()).containsValue("refused");
        in.send("b", "good");
        advance(100);

        assertThat(out()).containsExactly("=1", "b=bad", "c=new", "b=good");
    }

    @Test
    void aSweeperThatARestartCouldNotResumeIsRefused() {
        builder.stream(IN).process("p", () -> (record, context) -> context.sweeper(ROWS, (row, now) -> {}), ROWS);
        TestInput<String, String> in = start();

        assertThatThrownBy(() -> in.send("k", "v"))
                .hasMessageContaining("The sweeper of store 'rows' in process 'p' must be made once, in init");
    }

    /** Stores each record. A sweep forwards each row, and then applies the action to it. */
    private void sweepEvery100Ms(BiConsumer<KeyValue<String, String>, ProcessorContext<String, String>> action) {
        class Sweeping implements Processor<String, String, String, String> {
            @Override
            public void init(ProcessorContext<String, String> context) {
                context.schedule(ofMillis(100), TimeDomain.WALL_CLOCK, context.sweeper(ROWS, (row, now) -> {
                    context.forward(StreamRecord.of(row.key(), row.value(), now));
                    action.accept(row, context);
                }));
            }

            @Override
            public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
                context.store(ROWS).put(record.key(), record.value());
            }
        }
        builder.stream(IN).process("p", Sweeping::new, ROWS).to(OUT);
    }

    /** Epochs are small, and the application pauses at the commit that brings the output to 1,000 records. */
    private TestInput<String, String> startWithManyRows() {
        TestInput<String, String> in = start(options -> options.settings(all -> all.set("buffer.max.bytes", 1 << 20)));
        backlog(() -> IntStream.range(0, MANY).forEach(i -> in.send(key(i), PADDING)));
        driver.output(OUT).skip(999).take(1).subscribe(record -> driver.app().pause());
        return in;
    }

    private List<String> sweptKeys() {
        return driver.records(OUT).stream()
                .map(record -> record.key() + "@" + record.timestamp())
                .toList();
    }

    private static List<String> everyKeyAt(long time) {
        return IntStream.range(0, MANY).mapToObj(i -> key(i) + "@" + time).toList();
    }

    private static String key(int number) {
        return "customer-" + (10_000 + number);
    }
}
