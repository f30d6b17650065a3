package io.fluxstreams.samples.payments;

import static io.fluxstreams.samples.payments.Payment.Status.AUTHORIZED;
import static io.fluxstreams.samples.payments.Payment.Status.OVERDUE;
import static io.fluxstreams.samples.payments.Payment.Status.SETTLED;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PaymentsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private TestDriver driver =
            TestDriver.builder(Payments.topology()).partitions(4).create();

    @AfterEach
    void close() {
        driver.close();
    }

    @Test
    void theSixthPaymentOfACardWithinAMinuteIsSuspicious() {
        IntStream.rangeClosed(1, 6).forEach(i -> send(payment("p" + i, "bakery", 100), 12L * i));
        send(payment("p6", "bakery", 100).with(SETTLED), 73);
        driver.crashAndRestore();
        send(new Payment("other", "another card", "bakery", 100, AUTHORIZED), 74);
        send(payment("p7", "bakery", 100), 85);

        assertThat(rows("suspicious")).isEqualTo(Map.of("p6", new Payments.Check(payment("p6", "bakery", 100), 6)));
    }

    @Test
    void aPaymentThatIsTooLateToBeCountedDoesNotPass() {
        onOnePartition();
        send(payment("ahead", "bakery", 100), System.currentTimeMillis() / 1_000 + 3_600);

        assertThat(Payments.authorize(driver.app(), payment("late", "bakery", 100))
                        .block(PATIENCE))
                .isFalse();
    }

    @Test
    void authorizingWaitsForItsOwnPayment() {
        for (int i = 1; i <= 5; i++) {
            assertThat(Payments.authorize(driver.app(), payment("p" + i, "bakery", 100))
                            .block(PATIENCE))
                    .isTrue();
        }
        driver.holdCommits();
        CompletableFuture<Boolean> sixth =
                Payments.authorize(driver.app(), payment("p6", "bakery", 100)).toFuture();
        assertThat(sixth).isNotDone();
        driver.releaseCommits();

        assertThat(sixth).succeedsWithin(PATIENCE).isEqualTo(false);
    }

    @Test
    void aPaymentThatIsNotSettledInTimeIsOverdue() {
        onOnePartition();
        Payment prompt = payment("prompt", "books", 100);
        Payment slow = payment("slow", "books", 200);
        Payment next = payment("next", "bakery", 300);
        send(prompt, 0);
        send(slow, 0);
        send(prompt.with(SETTLED), 29);
        driver.crashAndRestore();
        send(next, 30);

        assertThat(driver.<Indexed<String, String>, Payment>view("by-merchant")
                        .scan(Selection.key("books").inIndex())
                        .map(Row::value)
                        .toIterable())
                .containsExactly(prompt.with(SETTLED), slow.with(OVERDUE));
    }

    @Test
    void theLeaderboardHasTheMerchantsWithTheMostSettledCents() {
        Map.of("bakery", 100, "books", 200, "cinema", 300, "garage", 400)
                .forEach((merchant, cents) ->
                        send(payment(merchant, merchant, cents).with(SETTLED), 0));
        send(payment("unsettled", "books", 9_000), 1);
        send(payment("more", "bakery", 250).with(SETTLED), 2);

        assertThat(rows("leaderboard"))
                .isEqualTo(Map.of(
                        "all",
                        List.of(
                                new KeyValue<>("garage", 400L),
                                new KeyValue<>("bakery", 350L),
                                new KeyValue<>("cinema", 300L))));
    }

    /** Each partition has its own stream time. */
    private void onOnePartition() {
        driver.close();
        driver = TestDriver.create(Payments.topology());
    }

    private static Payment payment(String id, String merchant, long cents) {
        return new Payment(id, "card", merchant, cents, AUTHORIZED);
    }

    private void send(Payment payment, long second) {
        driver.input(Payments.EVENTS).send(payment.id(), payment, 1_000 * second);
    }

    private Map<Object, Object> rows(String table) {
        return driver.view(table).scan().collectMap(Row::key, Row::value).block(PATIENCE);
    }
}
