package io.fluxstreams.internal.view;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.store.TableSpec.Kind;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.SignalType;
import reactor.test.scheduler.VirtualTimeScheduler;

@Tag("slow")
class SubscriptionsTest {
    private static final Watch<String> ALL = Watch.of(Selection.all());
    private static final long LITTLE_MEMORY = 64 * 1024;

    private final VirtualTimeScheduler time = VirtualTimeScheduler.getOrSet();
    private final FakeCluster cluster = new FakeCluster(Kind.PLAIN);
    private final TableView<String, String> view = cluster.here.view();
    private final Map<String, String> table = new HashMap<>();

    @AfterEach
    void stop() {
        cluster.here.views.close();
        cluster.there.views.close();
        VirtualTimeScheduler.reset();
        assertThat(cluster.readers).isEmpty();
    }

    @Test
    void givesTheRowsAndThenEveryChangeUntilTheApplicationStops() {
        put("a", "1");
        Mirror<String> mirror = Mirror.of(view.subscribe());
        put("a", "2");
        put("b", "3");
        put("a", null);
        assertThat(mirror.events).noneMatch(TableEvent.Progress.class::isInstance);
        assertThat(mirror.take()).containsExactly("reset:initial", "a=1", "ready", "a=2", "b=3", "-a");
        cluster.here.views.close();
        assertThat(mirror.ending).isEqualTo(SignalType.ON_COMPLETE);
    }

    @Test
    void failsWhenTheApplicationDoes() {
        Mirror<String> mirror = Mirror.of(view.subscribe());
        RuntimeException cause = new IllegalStateException("the disk is full");
        cluster.here.views.fail(cause);
        assertThat(mirror.error).hasCause(cause).hasMessageContaining("the disk is full");
        assertThat(Mirror.of(view.subscribe()).error).hasCause(cause);
    }

    @Test
    void followsKeysAPrefixOrOnlyChanges() {
        put("a", "0");
        put("ba", "0");
        Mirror<String> keys = Mirror.of(view.subscribe(Watch.of(Selection.keys(List.of("a", "c")))));
        Mirror<String> prefix = Mirror.of(view.subscribe(Watch.of(Selection.prefix("b"))));
        Mirror<String> changes = Mirror.of(view.subscribe(ALL.changesOnly()));
        List.of("a", "bb", "c", "d").forEach(key -> put(key, "1"));
        assertThat(keys.take()).containsExactly("reset:initial", "a=0", "ready", "a=1", "c=1");
        assertThat(prefix.take()).containsExactly("reset:initial", "ba=0", "ready", "bb=1");
        assertThat(changes.take()).containsExactly("ready", "a=1", "bb=1", "c=1", "d=1");
    }

    @Test
    void followsTheWindowsOfAKey() {
        FakeCluster windows = new FakeCluster(Kind.WINDOWED);
        windows.put("a", 10, 20, "old");
        TableView<Windowed<String>, String> windowed = windows.here.view();
        Mirror<Windowed<String>> mirror =
                Mirror.of(windowed.subscribe(Watch.of(Selection.key("a").inWindows(Instant.ofEpochMilli(10), null))));
        windows.put("a", 0, 10, "early");
        windows.put("ab", 20, 30, "other");
        windows.put("a", 20, 30, "new");
        windows.put("a", 10, 20, null);
        assertThat(mirror.rows).isEqualTo(Map.of(new Windowed<>("a", new Window(20, 30)), "new"));
        assertThat(mirror.take()).hasSize(5);
    }

    @Test
    void subscribersShareOneReaderThatIsOpenOnlyWhileTheyAre() {
        put("a", "1");
        assertThat(cluster.readersOpened).isZero();
        List<Mirror<String>> mirrors = IntStream.range(0, 50)
                .mapToObj(i -> Mirror.of(view.subscribe()))
                .toList();
        put("a", "2");
        assertThat(mirrors).allMatch(mirror -> mirror.rows.equals(table));
        assertThat(cluster.readersOpened).isOne();
        mirrors.forEach(Mirror::dispose);
        assertThat(cluster.readers).isEmpty();
    }

    @Test
    void pacingConflatesForAMillisecondPerWokenSubscriberAndAtMostASecond() {
        cluster.here.views.paceSubscriptions();
        Mirror<String> lone = Mirror.of(view.subscribe(Watch.of(Selection.key("lone"))));
        List<Mirror<String>> crowd = mirrors(50, Watch.of(Selection.key("a")));
        put("lone", "1");
        put("lone", "2");
        assertThat(lone.take()).containsExactly("reset:initial", "ready", "lone=1", "lone=2");

        put("a", "1");
        put("a", "2");
        put("a", null);
        time.advanceTimeBy(Duration.ofMillis(49));
        assertThat(crowd).allMatch(mirror -> mirror.take().equals(List.of("reset:initial", "ready", "a=1")));
        time.advanceTimeBy(Duration.ofMillis(1));
        assertThat(crowd).allMatch(mirror -> mirror.take().equals(List.of("-a")));

        time.advanceTimeBy(Duration.ofMillis(50));
        List<Mirror<String>> all = mirrors(1_200, ALL.resumeFrom(null));
        put("a", "3");
        put("a", "4");
        assertThat(all).allMatch(mirror -> mirror.rows.get("a").equals("3"));
        String token = all.get(0).token;
        time.advanceTimeBy(Duration.ofSeconds(1));
        assertThat(all).allMatch(mirror -> mirror.rows.equals(table));
        assertThat(Mirror.of(view.subscribe(ALL.resumeFrom(token))).take()).containsExactly("a=4", "ready");
    }

    @Test
    void aPauseNeverMakesSubscribersFallBehind() {
        cluster.here.views.paceSubscriptions();
        cluster.here.views.limit(LITTLE_MEMORY, 1);
        List<Mirror<String>> all = mirrors(20, ALL);
        IntStream.range(0, 2_000).forEach(i -> put("k" + i, "v"));
        time.advanceTimeBy(Duration.ofMillis(20));
        assertThat(all).allMatch(mirror -> mirror.rows.equals(table));
        assertThat(cluster.readersOpened).isOne();
    }

    @Test
    void rowsThatChangeOftenDoNotEndAPause() {
        cluster.here.views.paceSubscriptions();
        cluster.here.views.limit(LITTLE_MEMORY, 1);
        List<Mirror<String>> all = mirrors(20, ALL.changesOnly());
        IntStream.range(0, 2_000).forEach(i -> put("a", "v" + i));
        time.advanceTimeBy(Duration.ofMillis(20));
        assertThat(all).allSatisfy(mirror -> assertThat(mirror.take()).containsExactly("ready", "a=v0", "a=v1999"));
    }

    @Test
    void aBatchIsEncodedOnceInEachFormatWhateverTheOrderOfItsSubscribers() {
        List<String> encoded = new ArrayList<>();
        List<byte[]> sent = new ArrayList<>();
        SerializedTable raw = cluster.here.views.table(ViewSpec.of(cluster.spec));
        for (String format : List.of("x", "yy", "x", "yy", "x")) {
            raw.subscribe(raw.codec().filter(SelectionCriteria.of(Selection.all())), true, "", true)
                    .filter(batch -> !batch.changes().isEmpty())
                    .subscribe(batch -> sent.add(batch.encodedAs(format, () -> {
                        encoded.add(format);
                        return new byte[format.length()];
                    })));
        }
        put("a", "1");
        assertThat(sent).extracting(bytes -> bytes.length).containsExactly(1, 2, 1, 2, 1);
        assertThat(encoded).containsExactly("x", "yy");
    }

    @Test
    void aChangeIsEncodedOnceForAllSubscribers() {
        List<SerializedRow> encoded = new ArrayList<>();
        Function<SerializedRow, byte[]> encoder = change -> {
            encoded.add(change);
            return change.key();
        };
        List<byte[]> sent = new ArrayList<>();
        SerializedTable raw = cluster.here.views.table(ViewSpec.of(cluster.spec));
        for (int i = 0; i < 10; i++) {
            raw.subscribe(raw.codec().filter(SelectionCriteria.of(Selection.all())), true, "", true)
                    .flatMapIterable(EventBatch::changes)
                    .subscribe(change -> sent.add(change.encodedBy(encoder)));
        }
        put("a", "1");
        assertThat(sent).hasSize(10);
        assertThat(encoded).hasSize(1);
    }

    @Test
    void subscribersAtOnePlaceShareADeliveryOnlyWithThoseOfTheSameSelection() {
        SerializedTable raw = cluster.here.views.table(ViewSpec.of(cluster.spec));
        List<EventBatch> sent = new ArrayList<>();
        for (String prefix : List.of("a", "a", "ab", "")) {
            raw.subscribe(
                            raw.codec().filter(SelectionCriteria.of(Selection.prefix(prefix))),
                            true,
                            "",
                            !prefix.isEmpty())
                    .filter(delivery -> !delivery.changes().isEmpty())
                    .subscribe(sent::add);
        }
        put("ab", "1");
        assertThat(sent).hasSize(4);
        assertThat(sent.get(0)).isSameAs(sent.get(1)).isNotSameAs(sent.get(2));
        assertThat(sent.stream()
                        .map(delivery -> delivery.resumeToken().selection())
                        .distinct())
                .hasSize(3);
    }

    @Test
    void stalledSubscribersHoldNoMoreSharedDeliveriesThanTheMemoryAllows() {
        long memory = 16L * SubscriptionBudget.MAX_BATCH_BYTES;
        cluster.here.views.limit(memory, 4);
        SerializedTable raw = cluster.here.views.table(ViewSpec.of(cluster.spec));
        RowFilter all = raw.codec().filter(SelectionCriteria.of(Selection.all()));
        Mirror<String> reading = Mirror.of(view.subscribe());
        List<Stalling> crowd = IntStream.range(0, 100)
                .mapToObj(i -> raw.subscribe(all, false, "", true).subscribeWith(new Stalling()))
                .toList();
        for (int i = 0; i < 1_000; i++) {
            put("k" + i, "v".repeat(10));
            // So that each stands at a place of its own.
            if (i < crowd.size()) {
                crowd.get(i).request(1);
            }
        }
        crowd.forEach(subscriber -> subscriber.request(1));

        long held = crowd.stream()
                .flatMap(subscriber -> subscriber.last.changes().stream())
                .mapToLong(SerializedRow::estimatedBytes)
                .sum();
        assertThat(held).isBetween(memory / 4, memory / 2);
        assertThat(reading.rows).isEqualTo(table);

        crowd.forEach(Stalling::dispose);
        Stalling one = raw.subscribe(all, false, "", true).subscribeWith(new Stalling());
        Stalling other = raw.subscribe(all, false, "", true).subscribeWith(new Stalling());
        one.requestUnbounded();
        other.requestUnbounded();
        put("again", "v");
        assertThat(one.last).as("what they held is free again").isSameAs(other.last);
    }

    @Test
    void theTailClosesOnceItHasLeftEveryStalledSubscriberBehind() {
        cluster.here.views.limit(LITTLE_MEMORY, 4);
        Mirror<String> stalled = Mirror.of(view.subscribe(), 3);
        IntStream.range(0, 2_000).forEach(i -> put("k" + i, "v"));
        assertThat(cluster.readers).isEmpty();
        stalled.requestUnbounded();
        assertThat(stalled.rows).isEqualTo(table);
    }

    @Test
    void missesNothingWhileTheTailIsAheadOfTheStore() {
        Mirror.of(view.subscribe());
        put("a", "1");
        cluster.storesLag = true;
        put("a", "2");
        assertThat(Mirror.of(view.subscribe()).take()).containsExactly("reset:initial", "a=1", "ready", "a=2");
    }

    @Test
    void aStalledSubscriberGetsOnlyTheLastValuesHoweverManyItMissed() {
        cluster.here.views.limit(LITTLE_MEMORY, 4);
        Mirror<String> stalled = Mirror.of(view.subscribe(), 3);
        for (int i = 0; i < 20_000; i++) {
            put("k" + i % 5, "v" + i);
        }
        stalled.take();
        stalled.requestUnbounded();
        assertThat(stalled.rows).isEqualTo(table);
        assertThat(stalled.take()).hasSizeLessThanOrEqualTo(6);
        assertThat(cluster.readersOpened).isOne();
    }

    @Test
    void aSubscriberBeyondTheMemoryBoundCatchesUpFromTheChangelog() {
        cluster.here.views.limit(LITTLE_MEMORY, 4);
        Mirror<String> fast = Mirror.of(view.subscribe());
        Mirror<String> stalled = Mirror.of(view.subscribe(), 3);
        IntStream.range(0, 2_000).forEach(i -> put("k" + i, "v"));
        assertThat(fast.rows).isEqualTo(table);
        stalled.requestUnbounded();
        put("k1", null);
        assertThat(stalled.rows).isEqualTo(table);
        assertThat(stalled.take()).containsOnlyOnce("reset:initial").hasSize(2_003);
        assertThat(cluster.readersOpened).isEqualTo(2);
        assertThat(cluster.readers).hasSize(1);
    }

    @Test
    void aRowThatChangesAllTheTimeStillReachesASubscriberThatNeverCatchesUp() {
        Mirror<String> slow = Mirror.of(view.subscribe(), 2);
        for (int i = 0; i < 3_000; i++) {
            put("cold" + i, "x".repeat(1_000));
            put("hot", "v" + i);
            if (i % 2 == 0) {
                slow.request(1);
            }
        }
        assertThat(Integer.parseInt(slow.rows.get("hot").substring(1))).isGreaterThan(500);
    }

    @Test
    void anIdleSubscriberOfOneKeyIsNotLeftBehindByOtherKeys() {
        cluster.here.views.limit(LITTLE_MEMORY, 4);
        Mirror<String> mirror = Mirror.of(view.subscribe(Watch.of(Selection.key("a"))));
        IntStream.range(0, 2_000).forEach(i -> put("k" + i, "v"));
        put("a", "1");
        assertThat(mirror.take()).containsExactly("reset:initial", "ready", "a=1");
        assertThat(cluster.readersOpened).isOne();
    }

    @Test
    void resumesOnAnotherInstanceWithOnlyWhatChanged() {
        put("a", "1");
        put("b", "1");
        String token = tokenOfNow();
        put("a", null);
        TableView<String, String> there = cluster.there.view();
        assertThat(Mirror.of(there.subscribe(ALL.resumeFrom(token))).take()).containsExactly("-a", "ready");
    }

    @Test
    void aTokenThatCannotBeUsedGivesASnapshot() {
        put("a", "1");
        String token = tokenOfNow();
        assertThat(resetBy(ALL.resumeFrom("nonsense"))).isEqualTo("malformed-token");
        assertThat(resetBy(ALL.changesOnly().resumeFrom("nonsense"))).isEqualTo("malformed-token");
        assertThat(resetBy(Watch.of(Selection.prefix("a")).resumeFrom(token))).isEqualTo("foreign-token");
        time.advanceTimeBy(Duration.ofMinutes(55));
        assertThat(resetBy(ALL.resumeFrom(token))).isEqualTo("expired-token");
    }

    @Test
    void aTokenOfAnotherTopicOrOutsideTheLogGivesASnapshot() throws Exception {
        put("a", "1");
        ResumeToken now = ResumeToken.parse(tokenOfNow());
        long otherTopic = ResumeToken.digest(Uuid.randomUuid());
        for (ResumeToken wrong : List.of(
                new ResumeToken(otherTopic, now.selection(), now.asOf(), now.offsets()),
                new ResumeToken(now.topic(), now.selection(), now.asOf(), new long[] {0, 0}),
                new ResumeToken(now.topic(), now.selection(), now.asOf(), new long[] {0, 0, Long.MAX_VALUE}))) {
            assertThat(resetBy(ALL.resumeFrom(wrong.encode()))).isEqualTo("foreign-token");
        }
        cluster.starts[FakeCluster.partitionOf("a")] = 2;
        assertThat(resetBy(ALL.resumeFrom(now.encode()))).isEqualTo("expired-token");
    }

    @Test
    void aTokenFromTheFutureGivesNobodyALongerLife() throws Exception {
        put("a", "1");
        ResumeToken now = ResumeToken.parse(tokenOfNow());
        String future = new ResumeToken(now.topic(), now.selection(), Long.MAX_VALUE, now.offsets()).encode();
        Mirror<String> skewed = Mirror.of(view.subscribe(ALL.resumeFrom(future)));
        Mirror<String> other = Mirror.of(view.subscribe(ALL.resumeFrom(now.encode())));
        put("a", "2");
        for (Mirror<String> mirror : List.of(skewed, other)) {
            assertThat(mirror.token).isNotEqualTo(now.encode());
            assertThat(ResumeToken.parse(mirror.token).asOf()).isLessThanOrEqualTo(ChangelogTopic.now());
        }
    }

    @Test
    void heartbeatsRenewTheTokenOfASubscriberThatKeepsUpButNotOfOneThatLags() {
        Mirror<String> idle = Mirror.of(view.subscribe(ALL.resumeFrom(null)));
        Mirror<String> lagging = Mirror.of(view.subscribe(ALL.resumeFrom(null)), 4);
        IntStream.range(0, 500).forEach(i -> put("k" + i, "x".repeat(1_000)));
        for (int i = 0; i < 4 * 60; i++) {
            idle.events.clear();
            time.advanceTimeBy(Duration.ofSeconds(15));
            assertThat(idle.events).isNotEmpty().allMatch(TableEvent.Progress.class::isInstance);
        }
        lagging.request(150);
        assertThat(Mirror.of(view.subscribe(ALL.resumeFrom(idle.token))).take()).containsExactly("ready");
        assertThat(resetBy(ALL.resumeFrom(lagging.token))).isEqualTo("expired-token");
    }

    @Test
    void aStormOfOldTokensUsesFewReadersAndStalledClientsCannotKeepThem() {
        cluster.here.views.limit(LITTLE_MEMORY, 2);
        String token = tokenOfNow();
        Mirror.of(view.subscribe());
        IntStream.range(0, 1_000).forEach(i -> put("k" + i, "v"));
        List<Mirror<String>> storm = IntStream.range(0, 40)
                .mapToObj(i -> Mirror.of(view.subscribe(ALL.resumeFrom(token)), i < 20 ? 1 : Long.MAX_VALUE))
                .toList();
        assertThat(cluster.readers).hasSize(3);
        time.advanceTimeBy(Duration.ofSeconds(30));
        assertThat(storm.subList(20, 40)).allMatch(mirror -> mirror.rows.equals(table));
        assertThat(cluster.readers).hasSize(1);
        assertThat(cluster.mostReaders).isEqualTo(3);
    }

    @Test
    void aSnapshotWaitsWithHeartbeatsForAPartitionWithoutAnOwner() {
        put("a", "1");
        Arrays.fill(cluster.owners, null);
        Mirror<String> mirror = Mirror.of(view.subscribe(ALL.resumeFrom(null)));
        time.advanceTimeBy(Duration.ofSeconds(15));
        assertThat(mirror.events).contains(new TableEvent.Progress<>(""));
        assertThat(mirror.take()).containsExactly("reset:initial");
        Arrays.fill(cluster.owners, cluster.here);
        time.advanceTimeBy(Duration.ofSeconds(1));
        assertThat(mirror.take()).containsExactly("a=1", "ready");
    }

    @Test
    void outlivesAFailedReaderButNotARefusedOne() {
        Mirror<String> mirror = Mirror.of(view.subscribe());
        cluster.readers.get(0).sink.error(new IllegalStateException("the broker is away"));
        put("a", "1");
        time.advanceTimeBy(Duration.ofSeconds(1));
        assertThat(mirror.take()).containsExactly("reset:initial", "ready", "a=1");
        cluster.readers.get(0).sink.error(new TopicAuthorizationException("no"));
        assertThat(mirror.error).isInstanceOf(TopicAuthorizationException.class);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void whateverHappensEveryClientEndsWithTheTableAndNeverGoesBackwards(long seed) {
        Random random = new Random(seed);
        cluster.connect();
        List<FakeCluster.Node> nodes = List.of(cluster.here, cluster.there);
        nodes.forEach(node -> node.views.limit(seed % 2 == 0 ? 16 * 1024 : 1 << 20, 2));
        List<Selection<String>> selections =
                List.of(Selection.all(), Selection.prefix("k1"), Selection.keys(List.of("k1", "k2", "k77")));
        List<Mirror<String>> clients = new ArrayList<>();
        for (int i = 0; i < 9; i++) {
            clients.add(Mirror.of(view.subscribe(Watch.of(selections.get(i % 3)).resumeFrom(null)), 1));
        }
        for (int step = 0; step < 6_000; step++) {
            int i = random.nextInt(clients.size());
            int action = random.nextInt(200);
            if (action < 150) {
                cluster.storesLag = random.nextInt(3) == 0;
                put("k" + random.nextInt(random.nextBoolean() ? 5 : 400), action < 20 ? null : "%05d".formatted(step));
            } else if (action < 190) {
                clients.get(i).request(1 + random.nextInt(60));
            } else if (action < 194) {
                Mirror<String> old = clients.get(i);
                old.dispose();
                assertNeverBackwards(old);
                TableView<String, String> other = nodes.get(random.nextInt(2)).view();
                Mirror<String> next = new Mirror<>();
                next.rows.putAll(old.rows);
                next.token = old.token;
                other.subscribe(Watch.of(selections.get(i % 3)).resumeFrom(old.token))
                        .subscribe(next);
                clients.set(i, next);
            } else if (action < 197) {
                cluster.owners[i % FakeCluster.PARTITIONS] = random.nextInt(4) == 0 ? null : nodes.get(step % 2);
            } else {
                cluster.updateStores();
                time.advanceTimeBy(Duration.ofSeconds(2));
            }
        }
        cluster.updateStores();
        Arrays.fill(cluster.owners, cluster.there);
        clients.forEach(Mirror::requestUnbounded);
        time.advanceTimeBy(Duration.ofSeconds(30));
        for (int i = 0; i < clients.size(); i++) {
            Map<String, String> expected = new HashMap<>(table);
            int kind = i % 3;
            expected.keySet()
                    .removeIf(key ->
                            !key.matches(List.of(".*", "k1.*", "k1|k2|k77").get(kind)));
            assertThat(clients.get(i).error).isNull();
            assertThat(clients.get(i).rows).isEqualTo(expected);
            assertNeverBackwards(clients.get(i));
        }
    }

    private static void assertNeverBackwards(Mirror<String> mirror) {
        Map<String, String> newest = new HashMap<>();
        for (TableEvent<String, String> event : mirror.events) {
            if (event instanceof TableEvent.Upsert<String, String> upsert) {
                assertThat(upsert.value()).isGreaterThanOrEqualTo(newest.getOrDefault(upsert.key(), ""));
                newest.put(upsert.key(), upsert.value());
            }
        }
    }

    private String tokenOfNow() {
        Mirror<String> mirror = Mirror.of(view.subscribe(ALL.resumeFrom(null)));
        mirror.dispose();
        return mirror.token;
    }

    /** The reason of the reset that opens a subscription, which must then give the table. */
    private String resetBy(Watch<String> watch) {
        Mirror<String> mirror = Mirror.of(view.subscribe(watch));
        time.advanceTimeBy(Duration.ofSeconds(15));
        mirror.dispose();
        assertThat(mirror.rows).isEqualTo(table);
        return mirror.take().get(0).replace("reset:", "");
    }

    /** Reads its first delivery, and then only when told to. */
    private static final class Stalling extends BaseSubscriber<EventBatch> {
        EventBatch last;

        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(EventBatch delivery) {
            last = delivery;
        }
    }

    private List<Mirror<String>> mirrors(int count, Watch<String> watch) {
        return IntStream.range(0, count)
                .mapToObj(i -> Mirror.of(view.subscribe(watch)))
                .toList();
    }

    private void put(String key, String value) {
        table.compute(key, (same, old) -> value);
        cluster.put(key, value);
    }
}
