package io.fluxstreams.query;

import static io.fluxstreams.query.FixturesTest.KEY;

import io.fluxstreams.query.internal.peer.PeerWire;
import io.fluxstreams.query.internal.table.PageCursor;
import io.fluxstreams.testsupport.ReleaseFixtures;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Writes the fixtures of the release that {@code -Dfixtures} names. A message is its signature, then its body. */
@EnabledIfSystemProperty(named = ReleaseFixtures.PROPERTY, matches = ".+")
class FixtureWriterTest {
    @Test
    void write() throws IOException {
        byte[] request = PeerWire.encode(FixturesTest.REQUEST);
        byte[] page = PeerWire.encode(FixturesTest.PAGE);
        String signature = KEY.signRequest(System.currentTimeMillis(), request);
        HexFormat hex = HexFormat.of();
        ReleaseFixtures.write("request.txt", List.of(signature, hex.formatHex(request)));
        ReleaseFixtures.write("page.txt", List.of(KEY.signResponse(signature, page), hex.formatHex(page)));
        ReleaseFixtures.write("cursor.txt", List.of(PageCursor.encode(FixturesTest.TABLE, FixturesTest.ROW_KEY)));
    }
}
