package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.query.internal.peer.PeerKeys;
import io.fluxstreams.query.internal.peer.PeerWire;
import io.fluxstreams.query.internal.table.PageCursor;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.testsupport.ByteFixtures;
import io.fluxstreams.testsupport.ReleaseFixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Reads the page cursor of each release, and what its instances sent each other. */
class FixturesTest {
    static final String TABLE = "counts";
    static final byte[] ROW_KEY = {'k', 0, -1};
    static final PeerKeys.Key KEY = new PeerKeys.Key(TABLE, "the secret of the fixtures");

    static final Page.Request REQUEST = new Page.Request(
            TABLE,
            3,
            new RowFilter(List.of(KeyRange.range(null, bytes("b")), KeyRange.range(bytes("k"), null)), null, 5, 900),
            100,
            4096,
            true);

    static final Page PAGE = new Page(
            List.of(
                    new SerializedRow(bytes("a"), bytes("one"), 1000, SerializedRow.NO_OFFSET),
                    new SerializedRow(ROW_KEY, new byte[0], 2000, SerializedRow.NO_OFFSET)),
            ROW_KEY,
            new Checkpoint(new Uuid(11, -12), 1_800_000_000_000L, Map.of(3, 1L << 40)),
            true);

    static List<Path> releases() {
        return ReleaseFixtures.having("cursor.txt");
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aCursorStillNamesItsRow(Path release) throws IOException {
        assertThat(PageCursor.decode(TABLE, lines(release, "cursor.txt").get(0)))
                .isEqualTo(ROW_KEY);
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aRequestAndItsAnswerAreTrustedAndReadEvenWithMoreAtTheirEnd(Path release) throws IOException {
        List<String> asked = lines(release, "request.txt");
        List<String> answered = lines(release, "page.txt");
        byte[] request = HexFormat.of().parseHex(asked.get(1));
        byte[] page = HexFormat.of().parseHex(answered.get(1));

        assertThat(KEY.verifyRequest(asked.get(0), request)).isTrue();
        assertThat(KEY.verifyResponse(answered.get(0), asked.get(0), page)).isTrue();
        for (int more : new int[] {0, 9}) {
            assertThat(PeerWire.decodeRequest(TABLE, Arrays.copyOf(request, request.length + more)))
                    .usingRecursiveComparison()
                    .isEqualTo(REQUEST);
            assertThat(PeerWire.decodePage(Arrays.copyOf(page, page.length + more)))
                    .usingRecursiveComparison()
                    .isEqualTo(PAGE);
        }
    }

    @TestFactory
    List<DynamicTest> aRequestThatWaitsForAReceiptIsRead() throws IOException {
        Page.Request waiting = new Page.Request(
                TABLE, 3, REQUEST.filter(), 100, 4096, false, Map.of(new TopicPartition("orders", 2), 1L << 40));
        ByteFixtures fixtures = new ByteFixtures();
        fixtures.add(
                "waiting request",
                PeerWire.encode(waiting),
                bytes -> assertThat(PeerWire.decodeRequest(TABLE, bytes))
                        .usingRecursiveComparison()
                        .isEqualTo(waiting));
        return fixtures.tests();
    }

    private static List<String> lines(Path release, String file) throws IOException {
        return Files.readAllLines(release.resolve(file));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
