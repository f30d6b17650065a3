package io.fluxstreams.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.fluxstreams.state.StoreException.Reason;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;

final class Fixtures {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private Fixtures() {}

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    static byte[] bytes(int number) {
        return ByteBuffer.allocate(4).putInt(number).array();
    }

    /** Short keys over the bytes at which order goes wrong, so that prefixes and collisions are common. */
    static byte[] awkwardKey(Random random, int maxLength) {
        byte[] alphabet = {0, 1, 0x7F, (byte) 0x80, (byte) 0xFF};
        byte[] key = new byte[random.nextInt(maxLength + 1)];
        for (int i = 0; i < key.length; i++) {
            key[i] = alphabet[random.nextInt(alphabet.length)];
        }
        return key;
    }

    /** Rows 0 to count - 1, all with the version as their value, which is also the checkpoint. */
    static Batch numbered(int count, int version) {
        Batch batch = new Batch().checkpoint(bytes(version));
        for (int i = 0; i < count; i++) {
            batch.put(bytes(i), bytes(version));
        }
        return batch;
    }

    static List<Entry> rows(ByteReader reader, KeyRange range) {
        try (Cursor cursor = reader.scan(range)) {
            return drain(cursor);
        }
    }

    static List<Entry> drain(Cursor cursor) {
        List<Entry> rows = new ArrayList<>();
        for (Entry row = cursor.next(); row != null; row = cursor.next()) {
            rows.add(row);
        }
        return rows;
    }

    static AbstractThrowableAssert<?, StoreException> assertFails(Reason reason, ThrowingCallable call) {
        StoreException failure = catchThrowableOfType(StoreException.class, call);
        assertThat(failure).isNotNull();
        assertThat(failure.reason()).as(failure.getMessage()).isEqualTo(reason);
        return assertThat(failure);
    }

    static void awaitNoReaders(ByteStore store) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(1))
                .untilAsserted(() -> assertThat(store.openReaders()).isZero());
    }
}
