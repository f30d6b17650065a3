package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.query.internal.table.ScanBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class ScanBudgetTest {
    private static final String ROWS = "/tables/text/rows";
    private static final Duration LONG = Duration.ofSeconds(60);

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void aScanThatFindsNoRoomGets429WhileLookupsGoOn() {
        Sinks.One<Boolean> verdict = Sinks.one();
        AtomicInteger held = new AtomicInteger();
        Http http = tables.serve(options -> options.withScanMemory(2 << 20)
                .withDeadline(Duration.ofMillis(500))
                .withAuthorizer((request, table) -> Mono.just(
                        request.parameter("slow") == null
                                ? Grant.all()
                                : Grant.keys(key -> verdict.asMono().doOnSubscribe(asked -> held.incrementAndGet())))));
        tables.put("a", "1");
        CompletableFuture<Http.Answer> slow =
                CompletableFuture.supplyAsync(() -> http.get(ROWS + "?slow=1"), work -> new Thread(work).start());
        await().atMost(LONG).until(() -> held.get() == 1);

        Http.Answer refused = http.get(ROWS);
        assertThat(refused.problem()).startsWith("429").contains("limit of 2 MiB");
        assertThat(refused.header("Retry-After")).isEqualTo("1");
        assertThat(http.get(ROWS + "/a").status()).isEqualTo(200);
        assertThat(http.get(ROWS + "?key=a").keys()).containsExactly("a");

        verdict.tryEmitValue(true);
        assertThat(slow.join().keys()).containsExactly("a");
        assertThat(http.get(ROWS).keys()).containsExactly("a");
    }

    @Test
    void pagesAreShorterInLittleMemoryAndMissNothing() {
        Http http = tables.serve(options -> options.withScanMemory(2 << 20));
        List<String> keys = IntStream.range(10, 30).mapToObj(i -> "k" + i).toList();
        keys.forEach(key -> tables.put(key, "x".repeat(key.equals("k20") ? 500_000 : 100_000)));
        assertThat(http.call("HEAD", ROWS, new byte[0]).status()).isEqualTo(200);

        List<String> seen = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            Http.Answer page = http.get(ROWS + "?cursor=" + cursor);
            assertThat(page.header("Content-Type")).isEqualTo("application/json");
            assertThat(page.keys()).hasSizeBetween(1, 2);
            seen.addAll(page.keys());
            cursor = page.json().get("next").stringValue(null);
        }
        assertThat(seen).isEqualTo(keys);
    }

    @Test
    void anAnswerThatIsNotReadCountsUntilItsClientIsGivenUp() {
        ScanBudget memory = new ScanBudget(2 << 20, Duration.ofMillis(200));
        Response large = memory.answer(share -> Mono.just(new byte[1 << 20])).block();
        CompletableFuture<Void> sending =
                new QueryResponse(large).stream(part -> Mono.never()).toFuture();
        Mono<Response> small = memory.answer(share -> Mono.just(new byte[1]));

        assertThat(small.toFuture()).failsWithin(LONG).withThrowableThat().withMessageContaining("limit of 2 MiB");
        assertThat(sending).failsWithin(LONG).withThrowableThat().withMessageContaining("TimeoutException");
        assertThat(small.block().status()).isEqualTo(200);
    }

    @Test
    void theLineIsBoundedAndMovesOnWhenAScanIsCancelled() {
        ScanBudget memory = new ScanBudget(2 << 20, LONG);
        Disposable first = memory.answer(share -> Mono.never()).subscribe();
        List<Integer> order = new ArrayList<>();
        List<CompletableFuture<Response>> line = IntStream.rangeClosed(0, ScanBudget.MAX_WAITING)
                .mapToObj(i -> memory.answer(share -> {
                            order.add(i);
                            return Mono.just(new byte[1]);
                        })
                        .toFuture())
                .toList();
        assertThat(line.get(ScanBudget.MAX_WAITING)).isCompletedExceptionally();
        assertThat(order).isEmpty();

        first.dispose();
        assertThat(line.get(ScanBudget.MAX_WAITING - 1)).succeedsWithin(LONG);
        assertThat(order)
                .isEqualTo(IntStream.range(0, ScanBudget.MAX_WAITING).boxed().toList());
    }
}
