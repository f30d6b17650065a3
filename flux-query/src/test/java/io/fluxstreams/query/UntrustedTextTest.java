package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.table.PageCursor;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;

class UntrustedTextTest {
    private final Random random = new Random(42);

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void aCursorGivesBackItsKeyAndADamagedOneIsRefused() {
        for (int i = 0; i < 5_000; i++) {
            byte[] key = new byte[random.nextInt(40)];
            random.nextBytes(key);
            String cursor = PageCursor.encode("t", key);
            assertThat(PageCursor.decode("t", cursor)).isEqualTo(key);

            byte[] damaged = Base64.getUrlDecoder().decode(cursor);
            damaged[random.nextInt(damaged.length)] ^= (byte) (1 + random.nextInt(255));
            String cut = cursor.substring(0, random.nextInt(cursor.length()));
            for (String bad : List.of(Base64.getUrlEncoder().encodeToString(damaged), cut, noise())) {
                assertThatThrownBy(() -> PageCursor.decode("t", bad)).isInstanceOf(Problem.class);
            }
        }
    }

    @Test
    void aNewerCursorIsRefusedByName() {
        String newer = Base64.getUrlEncoder().encodeToString(new byte[] {'F', 'X', 'C', 2, 0, 0, 0, 0});
        assertThatThrownBy(() -> PageCursor.decode("t", newer)).hasMessageContaining("format 2");
    }

    @Test
    void timesAreMillisecondsOrIso8601() {
        for (String text :
                List.of("3600000", "1970-01-01T01:00:00Z", "1970-01-01T03:00+02:00", "1970-01-01T03:00%2B02:00")) {
            assertThat(RequestTarget.parse("/?since=" + text).time("since")).isEqualTo(Instant.ofEpochSecond(3_600));
        }
    }

    @Test
    void noUrlMakesTheServerFail() {
        record Get(String method, String target, InetSocketAddress remoteAddress, Flux<byte[]> body)
                implements QueryRequest {
            @Override
            public String header(String name) {
                return null;
            }
        }
        Set<Integer> statuses = new TreeSet<>();
        try (QueryHandler handler =
                QueryHandler.create(tables.driver.app(), QueryOptions.defaults().exposeAll())) {
            for (int i = 0; i < 4_000; i++) {
                String target = "/tables/" + pick("text", "numbers", "ids", "bytes", "seats", "rates", noise())
                        + pick("/rows", "/rows/" + noise(), "/changes", "/location") + "?"
                        + pick("key", "prefix", "from", "to", "limit", "cursor", "since", "resume") + "=" + noise();
                int status = handler.handle(new Get("GET", target, null, Flux.empty()))
                        .block()
                        .status();
                assertThat(status).as(target).isLessThan(500);
                statuses.add(status);
            }
        }
        assertThat(statuses).containsExactly(200, 400, 404);
    }

    private String noise() {
        StringBuilder text = new StringBuilder();
        for (int left = random.nextInt(5); left > 0; left--) {
            text.append(pick(
                    "%",
                    "%00",
                    "%C3",
                    "%-1",
                    "%7B",
                    "{}",
                    "[",
                    "\"",
                    "null",
                    "-",
                    "1",
                    "9999999999",
                    "1e9",
                    "a",
                    "=",
                    "&",
                    "/",
                    "+",
                    "\uD83D",
                    "{\"number\":"));
        }
        return text.toString();
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
