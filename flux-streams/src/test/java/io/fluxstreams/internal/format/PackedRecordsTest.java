package io.fluxstreams.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;

class PackedRecordsTest {
    @Test
    void givesBackWhatWasAddedInOrderAsOftenAsAsked() {
        Random random = new Random(3);
        PackedRecords packed = new PackedRecords();
        List<String> added = new ArrayList<>();
        assertThat(packed).isEmpty();
        for (int i = 0; i < 3_000; i++) {
            OutputRecord record = new OutputRecord(
                    "topic-" + random.nextInt(3),
                    random.nextInt(5) - 1,
                    random.nextLong(Long.MAX_VALUE),
                    bytes(random),
                    bytes(random),
                    random.nextInt(10) == 0 ? new RecordHeaders().add("h", bytes(random)) : null);
            packed.add(record);
            added.add(show(record));
        }
        assertThat(packed.stream().map(PackedRecordsTest::show)).containsExactlyElementsOf(added);
        assertThat(packed.stream().map(PackedRecordsTest::show)).containsExactlyElementsOf(added);
    }

    private static byte[] bytes(Random random) {
        int length = List.of(-1, 0, 1, 30, 600, 2_048, 4_096, 5_000).get(random.nextInt(8));
        if (length < 0) {
            return null;
        }
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    private static String show(OutputRecord record) {
        return Arrays.asList(
                        record.topic(),
                        record.partition(),
                        record.timestamp(),
                        Arrays.hashCode(record.key()),
                        Arrays.hashCode(record.value()),
                        System.identityHashCode(record.headers()))
                .toString();
    }
}
