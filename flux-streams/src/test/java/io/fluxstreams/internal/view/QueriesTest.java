package io.fluxstreams.internal.view;

import static io.fluxstreams.internal.view.FakeCluster.partitionOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.store.TableSpec.Kind;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.view.Location;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

class QueriesTest {
    private final FakeCluster cluster = new FakeCluster(Kind.PLAIN);
    private final TableView<String, String> view = cluster.here.view();

    @Test
    void looksUpPresentAbsentAndDeletedKeys() {
        cluster.put("a", "1");
        cluster.put("", "empty");
        cluster.put("b", "2");
        cluster.put("b", null);
        assertThat(view.row("a").block()).isEqualTo(new Row<>("a", "1", 7, false));
        assertThat(view.get("").block()).isEqualTo("empty");
        assertThat(view.get("b").block()).isNull();
        assertThat(view.get("c").block()).isNull();
    }

    @Test
    void scansInKeyOrderAcrossPartitionsPagesAndInstances() {
        List<String> keys = fill(5_000);
        cluster.owners[1] = cluster.there;
        cluster.connect();
        assertThat(keys(view.scan())).isEqualTo(keys);
        assertThat(keys(view.scan(Selection.prefix("k012")))).isEqualTo(keys.subList(120, 130));
        assertThat(keys(view.scan(Selection.range("k0010", "k0013")))).isEqualTo(keys.subList(10, 13));
        assertThat(keys(view.scan(Selection.range("k4998", null)))).containsExactly("k4998", "k4999");
        assertThat(keys(view.scan(Selection.keys(List.of("k0009", "nope", "k0001", "k0009")))))
                .containsExactly("k0001", "k0009");
        assertThat(keys(view.scan(Selection.keys(List.of())))).isEmpty();
        assertThat(keys(view.scan(Selection.range("z", "a")))).isEmpty();
    }

    @Test
    void selectsWindowsByKeyAndStart() {
        FakeCluster windows = new FakeCluster(Kind.WINDOWED);
        for (String key : List.of("a", "a\0", "ab", "b")) {
            for (long start = 0; start < 30; start += 10) {
                windows.put(key, start, start + 10, key + start);
            }
        }
        TableView<Windowed<String>, String> table = windows.here.view();
        Instant ten = Instant.ofEpochMilli(10);
        Instant twenty = Instant.ofEpochMilli(20);
        assertThat(table.get(new Windowed<>("ab", new Window(10, 20))).block()).isEqualTo("ab10");
        assertThat(table.get(new Windowed<>("ab", new Window(10, 21))).block()).isNull();
        assertThat(values(table.scan(Selection.key("a").inWindows(ten, null)))).containsExactly("a10", "a20");
        assertThat(values(table.scan(Selection.prefix("a").inWindows(ten, twenty))))
                .containsExactly("a10", "a\00010", "ab10");
        assertThat(values(table.scan(Selection.range("a\0", "b").inWindows(Instant.MIN, ten))))
                .containsExactly("a\0000", "ab0");
        assertThat(values(table.scan())).hasSize(12);
        assertThatThrownBy(table.scan(Selection.key(new Windowed<>("a", new Window(0, 10))))::blockLast)
                .hasMessageContaining("inWindows");
    }

    @Test
    void findsAKeyThatASourceTopicsProducerPutInAnotherPartition() {
        cluster.repartitioned = false;
        int actual = (partitionOf("a") + 1) % FakeCluster.PARTITIONS;
        cluster.commit(actual, "a".getBytes(UTF_8), "1");
        cluster.owners[actual] = cluster.there;
        cluster.connect();
        assertThat(view.get("a").block()).isEqualTo("1");
        assertThat(keys(view.scan(Selection.key("a")))).containsExactly("a");

        cluster.owners[actual] = null;
        StepVerifier.withVirtualTime(() -> view.get("a"))
                .thenAwait(Duration.ofSeconds(5))
                .verifyErrorSatisfies(unavailable(Reason.NOT_READY, "Partition " + actual));
    }

    @Test
    void saysThatAPartitionIsElsewhereWhenThereIsNoTransport() {
        cluster.put("a", "1");
        cluster.owners[partitionOf("a")] = cluster.there;
        StepVerifier.create(view.get("a")).verifyErrorSatisfies(unavailable(Reason.ELSEWHERE, "there:80"));
        StepVerifier.create(view.scan()).verifyErrorSatisfies(unavailable(Reason.ELSEWHERE, "QueryServer"));
        assertThat(Mirror.of(view.subscribe()).error).satisfies(unavailable(Reason.ELSEWHERE, "there:80"));
        Location location = view.locate("a").block();
        assertThat(location.partition()).isEqualTo(partitionOf("a"));
        assertThat(location.owner().address()).isEqualTo("there:80");
    }

    @Test
    void waitsThroughAStartAndARebalance() {
        cluster.put("a", "1");
        cluster.connect();
        cluster.started = false;
        Arrays.fill(cluster.owners, null);
        StepVerifier.withVirtualTime(() -> view.get("a"))
                .expectSubscription()
                .expectNoEvent(Duration.ofSeconds(2))
                .then(() -> cluster.started = true)
                .expectNoEvent(Duration.ofSeconds(2))
                .then(() -> Arrays.fill(cluster.owners, cluster.there))
                .thenAwait(Duration.ofSeconds(1))
                .expectNext("1")
                .verifyComplete();
    }

    @Test
    void readsAStandbyOnlyWhenAllowedAndMarksTheRow() {
        cluster.put("a", "1");
        cluster.connect();
        Arrays.fill(cluster.owners, null);
        for (FakeCluster.Node standby : List.of(cluster.here, cluster.there)) {
            Arrays.fill(cluster.standbys, standby);
            assertThat(view.allowingStale().row("a").block()).isEqualTo(new Row<>("a", "1", 7, true));
            assertThat(view.allowingStale().scan().blockLast().stale()).isTrue();
            StepVerifier.withVirtualTime(
                            () -> view.withDeadline(Duration.ofSeconds(1)).get("a"))
                    .thenAwait(Duration.ofSeconds(1))
                    .verifyErrorSatisfies(unavailable(Reason.NOT_READY, "1000 ms"));
        }
    }

    @Test
    void aScanTellsOfAStandbyBeforeItsFirstRowEvenIfThatIsAnOwners() {
        List<String> keys = fill(30);
        int other = (partitionOf(keys.get(0)) + 1) % FakeCluster.PARTITIONS;
        cluster.owners[other] = null;
        cluster.standbys[other] = cluster.here;
        SerializedTable table = cluster.here.views.table(ViewSpec.of(cluster.spec));
        RowFilter all = table.codec().filter(SelectionCriteria.of(Selection.all()));
        assertThat(table.scan(all, 2, new SerializedTable.ReadOptions(true, Duration.ofSeconds(5)))
                        .blockFirst())
                .isEqualTo(new SerializedTable.ReadResult(null, true));
    }

    @Test
    void aSlowScanFailsOrdinarilyWhenItsPartitionIsRevokedAndNobodyTakesIt() {
        fill(6_000);
        StepVerifier.withVirtualTime(view::scan, 1)
                .expectNextCount(1)
                .then(() -> cluster.stores.get(0).close())
                .thenRequest(Long.MAX_VALUE)
                .thenAwait(Duration.ofSeconds(5))
                .thenConsumeWhile(row -> true)
                .verifyErrorSatisfies(unavailable(Reason.NOT_READY, "Partition 0"));
    }

    @Test
    void aSlowScanGoesOnAtThePartitionsNewOwner() {
        fill(6_000);
        cluster.connect();
        StepVerifier.create(view.scan(), 1)
                .expectNextCount(1)
                .then(() -> Arrays.fill(cluster.owners, cluster.there))
                .thenRequest(Long.MAX_VALUE)
                .expectNextCount(5_999)
                .verifyComplete();
    }

    @Test
    void scansThatCompleteFailAndAreCancelledLeaveNothingOpen() {
        fill(300);
        for (int i = 0; i < 100; i++) {
            assertThat(view.scan().count().block()).isEqualTo(300);
            assertThat(view.scan().take(i + 1).count().block()).isEqualTo(i + 1);
            StepVerifier.create(view.scan().concatMap(row -> Flux.error(new IllegalStateException())))
                    .verifyError(IllegalStateException.class);
            Mirror.of(view.subscribe(), i + 1).dispose();
        }
        assertThat(cluster.stores).allMatch(store -> store.openReaders() == 0);
        assertThat(cluster.readers).isEmpty();
    }

    @Test
    void failsAtOnceAfterTheApplicationHasStopped() {
        cluster.here.views.close();
        StepVerifier.create(view.get("a")).verifyErrorSatisfies(unavailable(Reason.STOPPED, "stopped"));
    }

    private List<String> fill(int count) {
        List<String> keys =
                IntStream.range(0, count).mapToObj("k%04d"::formatted).toList();
        keys.forEach(key -> cluster.put(key, "v"));
        return keys;
    }

    private static List<String> keys(Flux<Row<String, String>> rows) {
        return rows.map(Row::key).collectList().block();
    }

    private static <K> List<String> values(Flux<Row<K, String>> rows) {
        return rows.map(Row::value).collectList().block();
    }

    private static Consumer<Throwable> unavailable(Reason reason, String text) {
        return error -> assertThat(error)
                .hasMessageContaining(text)
                .isInstanceOfSatisfying(
                        TableUnavailableException.class,
                        unavailable -> assertThat(unavailable.reason()).isEqualTo(reason));
    }
}
