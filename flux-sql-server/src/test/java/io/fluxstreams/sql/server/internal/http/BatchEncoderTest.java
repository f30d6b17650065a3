package io.fluxstreams.sql.server.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.view.DecodedBatch;
import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.sql.server.internal.query.QueryEvent;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class BatchEncoderTest {
    private static final String LARGE = "x".repeat(100_000);

    @Test
    void aBatchIsOnePartUnlessItIsLarge() {
        assertThat(parts(Framing.ARRAY, batch("1", "2"), batch(), batch(LARGE, LARGE, "3"), batch("4")))
                .containsExactly(",\n1,\n2", "", ",\n" + LARGE + ",\n" + LARGE, ",\n3", ",\n4");
    }

    @Test
    void theRowsBeforeOneThatFailsAreSentAndNoneAfterIt() {
        assertThat(parts(Framing.EVENTS, batch("1", "bad", "2"), batch("3"))).containsExactly("1\n", "failed");
        assertThat(parts(Framing.EVENTS, batch(LARGE, LARGE, "bad"))).hasSize(2).endsWith("failed");
        assertThat(parts(Framing.EVENTS, batch("bad"))).containsExactly("failed");
    }

    private static List<String> parts(Framing framing, QueryEvent.Batch... batches) {
        return new BatchEncoder("query", framing, event -> ((QueryEvent.Token) event).text())
                .encode(Flux.just(batches))
                .map(part -> new String(((QueryEvent.Encoded) part).bytes(), UTF_8))
                .onErrorReturn(ArithmeticException.class, "failed")
                .collectList()
                .block(Duration.ofSeconds(30));
    }

    private static QueryEvent.Batch batch(String... values) {
        EventBatch source = new EventBatch(null, List.of(), false, null);
        return new QueryEvent.Batch(
                "query", new DecodedBatch<>(source, () -> Stream.of(values).map(BatchEncoderTest::evaluate)));
    }

    private static QueryEvent evaluate(String value) {
        if (value.equals("bad")) {
            throw new ArithmeticException();
        }
        return new QueryEvent.Token(value);
    }
}
